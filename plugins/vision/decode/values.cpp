#include "plugins/vision/decode/values.h"

#include <cmath>

#include "plugins/vision/labels/label_file.h"
#include "tpuinfer/error.h"

namespace tpu::vision {

Values::Values(const Tensor& tensor, ByteView bytes)
    : bytes_(bytes),
      size_(bytes.size() / element_size(tensor.type)),
      type_(tensor.type),
      scale_(tensor.scale()),
      zero_point_(static_cast<float>(tensor.zero_point())) {
  if (bytes.size() < tensor.bytes()) {
    fail(ErrorCode::kBadModel, "the model gave only ", bytes.size(), " bytes for ",
         describe(tensor));
  }
}

bool is_8_bit(const Tensor& tensor) {
  return tensor.type == DataType::kUint8 || tensor.type == DataType::kInt8;
}

bool holds_reals(const Tensor& tensor) {
  if (tensor.type == DataType::kFloat32) return true;
  const std::optional<Range> range = range_of(tensor);
  return tensor.quantization.scales.size() == 1 && range && std::isfinite(range->high - range->low);
}

std::optional<Range> range_of(const Tensor& tensor) {
  const auto between = [&](int low, int high) {
    return Range{tensor.scale() * static_cast<float>(low - tensor.zero_point()),
                 tensor.scale() * static_cast<float>(high - tensor.zero_point())};
  };
  switch (tensor.type) {
    case DataType::kUint8:
      return between(0, UINT8_MAX);
    case DataType::kInt8:
      return between(INT8_MIN, INT8_MAX);
    case DataType::kInt16:
      return between(INT16_MIN, INT16_MAX);
    default:
      return std::nullopt;
  }
}

Shape squeezed(const Shape& shape) {
  Shape extents = shape;
  std::erase(extents, 1);
  return extents;
}

std::optional<int> to_class(float value) {
  if (!(value > -0.5F && value < static_cast<float>(kMaxClasses))) return std::nullopt;
  return static_cast<int>(value + 0.5F);  // NOLINT(bugprone-incorrect-roundings): not negative
}

size_t count_in(const Values& count) {
  return count.size() == 0 ? 0 : to_class(count[0]).value_or(0);
}

std::optional<uint8_t> lowest_level(const Tensor& tensor, float real) {
  const int zero = tensor.zero_point() + sign_flip(tensor);
  return lowest_level(
      [&](int level) { return tensor.scale() * static_cast<float>(level - zero) >= real; });
}

}  // namespace tpu::vision
