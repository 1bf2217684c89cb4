#include "app/tpuctl/inference/report.h"

#include <cmath>

#include "app/tpuctl/cli/text.h"

namespace tpu::ctl {
namespace {

/// In pixels, or in fractions when the input was no picture.
std::string position(const vision::Box& box, const vision::Result& result) {
  const auto point = [&](float x, float y) {
    if (result.width == 0) return concat("(", fixed(x, 3), ", ", fixed(y, 3), ")");
    return concat("(", std::lround(x * result.width), ", ", std::lround(y * result.height), ")");
  };
  return point(box.left, box.top) + " to " + point(box.right, box.bottom);
}

}  // namespace

std::string_view describe(Backend backend) {
  if (backend == Backend::kSim) return "a simulated Coral";
  return backend == Backend::kCpu ? "the CPU" : "a Coral";
}

void print_result(const std::string& source, const vision::Result& result) {
  Table rows;
  for (const vision::Object& object : result.objects) {
    rows.push_back({fixed(object.score, 2), object.label, position(object.box, result),
                    object.keypoints.empty() ? "" : concat(object.keypoints.size(), " keypoints")});
  }
  for (const vision::ClassScore& entry : result.classes) {
    rows.push_back({fixed(entry.score, 2), entry.label});
  }
  for (const vision::ClassArea& entry : result.areas) {
    rows.push_back({fixed(100 * entry.area, 1) + " %", entry.label});
  }
  for (const vision::RawTensor& tensor : result.tensors) {
    rows.push_back({tpu::describe(tensor.description), byte_count(tensor.bytes.size())});
  }
  if (rows.empty()) rows.push_back({"nothing found"});

  print_table(
      {{concat(source, ": ", fixed(result.inference_ms, 1), " ms on ", describe(result.backend))}});
  print_table(rows, "  ");
}

}  // namespace tpu::ctl
