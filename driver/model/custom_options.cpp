#include "driver/model/custom_options.h"

#include <flatbuffers/flexbuffers.h>

#include <cmath>

#include "driver/model/package.h"

namespace tpu {
namespace {

// The keys of the Edge TPU operator's map.
constexpr const char* kVersionKey = "1";
constexpr const char* kOldCachingKey = "3";
constexpr const char* kPackageKey = "4";
constexpr const char* kMorePackagesKey = "7";

constexpr size_t kMaxKeys = 256;
constexpr double kMaxCount = 100000;

flexbuffers::Map verified_map(ByteView bytes, const Operator& op) {
  // With this record the verifier visits each value once, however often it is referred to.
  std::vector<uint8_t> visited;
  if (bytes.size() < 3 || !flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited) ||
      !flexbuffers::GetRoot(bytes.data(), bytes.size()).IsMap())
    damaged("the options of ", op.custom_code, " are damaged");
  const flexbuffers::Map map = flexbuffers::GetRoot(bytes.data(), bytes.size()).AsMap();
  if (map.size() > kMaxKeys || map.Keys().size() != map.size())
    damaged("the options of ", op.custom_code, " are damaged");
  return map;
}

/// The verifier checks where a key starts, but not that it ends.
std::string_view key_at(const flexbuffers::Map& map, size_t index, ByteView buffer) {
  constexpr size_t kLongestKey = 64;
  const char* key = map.Keys()[index].AsKey();
  const auto offset = reinterpret_cast<uintptr_t>(key) - reinterpret_cast<uintptr_t>(buffer.data());
  if (offset >= buffer.size()) return {};
  const std::string_view rest(key, std::min(buffer.size() - offset, kLongestKey));
  return rest.substr(0, rest.find('\0'));
}

ByteView find_package(const flexbuffers::Map& map, ByteView buffer) {
  ByteView package;
  for (size_t index = 0; index < map.size(); ++index) {
    const std::string_view key = key_at(map, index, buffer);
    const flexbuffers::Reference value = map.Values()[index];
    if (key == kOldCachingKey)
      fail(ErrorCode::kUnsupported,
           "it comes from an obsolete Edge TPU compiler; compile it again");
    if (key == kMorePackagesKey && value.IsUntypedVector() && value.AsVector().size() > 0)
      fail(ErrorCode::kUnsupported,
           "it was compiled for several kinds of chip; compile it for the Edge TPU alone");
    if (key == kPackageKey && value.IsString())
      package = {reinterpret_cast<const uint8_t*>(value.AsString().c_str()),
                 value.AsString().size()};
  }
  if (package.empty()) damaged("its Edge TPU operator holds no package");
  return package;
}

int32_t count_option(const Operator& op, std::string_view key) {
  const auto found = op.custom_options.find(key);
  if (found == op.custom_options.end() || !(found->second >= 1 && found->second <= kMaxCount))
    damaged(op.custom_code, " needs the option ", key, ", from 1 to ", kMaxCount);
  return static_cast<int32_t>(found->second);
}

std::vector<Shape> pose_shapes(const Graph& graph, const Operator& op) {
  constexpr int32_t kKeypoints = 17;
  const int32_t most = count_option(op, "max_detections");
  std::vector<Shape> shapes = {{1, most, kKeypoints, 2}, {1, most, kKeypoints}, {1, most}, {1}};
  if (op.outputs.size() <= shapes.size()) return shapes;
  // BodyPix adds a mask for each pose, on the heat map's grid.
  if (op.inputs.empty() || op.inputs[0] == kNoTensor ||
      graph.tensors[op.inputs[0]].shape.size() != 4)
    damaged(op.custom_code, " has no heat map");
  const Shape& heat = graph.tensors[op.inputs[0]].shape;
  shapes.push_back({1, most, heat[1], heat[2]});
  return shapes;
}

std::vector<Shape> detection_shapes(const Operator& op) {
  const int64_t all =
      int64_t{count_option(op, "max_detections")} * count_option(op, "max_classes_per_detection");
  if (all > kMaxCount) damaged(op.custom_code, " asks for ", all, " detections");
  const auto rows = static_cast<int32_t>(all);
  return {{1, rows, 4}, {1, rows}, {1, rows}, {1}};
}

bool has_known_options(const Operator& op) {
  return op.is_custom(kDetectionPostProcessOp) || op.is_custom(kPosenetDecoderOp);
}

}  // namespace

void read_custom_options(ByteView options, Operator& op, CopyBudget& budget) {
  if (!op.is_custom(kEdgeTpuOp) && !has_known_options(op)) return;
  budget.spend(options.size());
  const NestedBuffer buffer(options);
  const flexbuffers::Map map = verified_map(buffer.aligned(), op);
  if (op.is_custom(kEdgeTpuOp)) {
    op.package = std::make_shared<Package>(
        read_package(buffer.in_file(find_package(map, buffer.aligned())), budget));
    return;
  }
  for (size_t index = 0; index < map.size(); ++index) {
    const flexbuffers::Reference value = map.Values()[index];
    if (value.IsNumeric() || value.IsBool())
      op.custom_options.emplace(key_at(map, index, buffer.aligned()), value.AsDouble());
  }
}

Bytes write_custom_options(const Operator& op) {
  flexbuffers::Builder builder;
  builder.Map([&] {
    if (op.package) {
      builder.Int(kVersionKey, 0);
      builder.Key(kPackageKey);
      // The builder also copies the terminator that it expects after a string.
      builder.String(std::string(op.package->bytes.begin(), op.package->bytes.end()));
    }
    for (const auto& [key, value] : op.custom_options) {
      if (value == std::floor(value) && std::abs(value) < INT32_MAX)
        builder.Int(key.c_str(), static_cast<int64_t>(value));
      else
        builder.Float(key.c_str(), static_cast<float>(value));
    }
  });
  builder.Finish();
  return builder.GetBuffer();
}

void set_custom_output_shapes(Graph& graph, const Operator& op) {
  if (!has_known_options(op)) return;
  const std::vector<Shape> shapes =
      op.is_custom(kPosenetDecoderOp) ? pose_shapes(graph, op) : detection_shapes(op);
  if (op.outputs.size() != shapes.size())
    damaged(op.custom_code, " has ", op.outputs.size(), " outputs, not ", shapes.size());
  for (size_t position = 0; position < shapes.size(); ++position) {
    Tensor& tensor = graph.tensors[op.outputs[position]];
    tensor.type = DataType::kFloat32;
    tensor.shape = shapes[position];
    tensor.quantization = {};
  }
}

}  // namespace tpu
