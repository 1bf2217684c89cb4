#include "driver/model/package.h"
#include "driver/model/relayout.h"
#include "driver/model/untrusted.h"
#include "plugins/vision/ground/calibration.h"
#include "plugins/vision/labels/archive.h"
#include "plugins/vision/labels/labels.h"
#include "plugins/vision/text.h"
#include "tests/fuzz/targets.h"

namespace tpu::fuzz {
namespace {

constexpr size_t kMostBytes = 1 << 20;

void check_hint(const Hint& hint, const Executable& executable, ByteView package) {
  const uint64_t end = uint64_t{hint.offset} + hint.size;
  switch (hint.kind) {
    case Hint::Kind::kInput:
      return require(end <= executable.inputs.at(hint.index).padded_bytes, "an input hint fits");
    case Hint::Kind::kOutput:
      return require(end <= executable.outputs.at(hint.index).padded_bytes, "an output hint fits");
    case Hint::Kind::kScratchToChip:
    case Hint::Kind::kScratchFromChip:
      return require(end <= executable.scratch_bytes, "a scratch hint fits");
    default:
      require(hint.data.empty() ||
                  (hint.data.data() >= package.data() && &hint.data.back() <= &package.back()),
              "instructions and parameters lie in the package");
  }
}

void check_executable(const Executable& executable, ByteView package) {
  for (const Hint& hint : executable.hints) check_hint(hint, executable, package);
  for (const Layer& layer : executable.outputs) {
    if (layer.bytes > kMostBytes || layer.padded_bytes > kMostBytes) continue;
    Bytes wire(layer.padded_bytes, 1), tensor(layer.bytes);
    from_wire(layer.layout, wire, tensor);
    to_wire(layer.layout, tensor, wire);
  }
}

bool is_utf8(std::string_view text) {
  while (!text.empty() && vision::utf8_length(text) != 0) {
    text.remove_prefix(vision::utf8_length(text));
  }
  return text.empty();
}

}  // namespace

bool accepts(bool (*attempt)(ByteView), ByteView bytes) try {
  return attempt(bytes);
} catch (const Error& error) {
  require(*error.what() != '\0', "a refusal gives its reason");
  return false;
}

bool try_package(ByteView bytes) {
  CopyBudget budget(bytes.size());
  const Package package = read_package(bytes, budget);
  check_executable(package.inference, bytes);
  if (package.caching) check_executable(*package.caching, bytes);
  return true;
}

bool try_archive(ByteView bytes) {
  size_t total = 0;
  const std::vector<vision::ArchivedFile> files = vision::read_archive(bytes, kMostBytes);
  for (const vision::ArchivedFile& file : files) total += file.bytes.size();
  require(total <= kMostBytes, "an archive unpacks to no more than its limit");
  return !files.empty();
}

bool try_labels(ByteView bytes) {
  const vision::LabelFile file = vision::parse_label_file(bytes, "fuzz");
  require(file.names.size() <= vision::kMaxClasses, "class numbers are below the limit");
  for (const std::string& name : file.names) require(is_utf8(name), "a label is UTF-8");
  const vision::Labels labels(file, static_cast<int>(bytes.size() % 5));
  require(!labels.name(0).empty(), "a class has a name or a number");
  return true;
}

bool try_calibration(ByteView bytes) {
  const auto lens = vision::parse_calibration(bytes, "fuzz").lens_for(640, 480);
  if (lens) lens->ray({0.9, 0.1}, 4.0 / 3);
  return true;
}

}  // namespace tpu::fuzz
