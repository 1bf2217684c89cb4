// Tensors as plain structs, which threads may read together. Nothing here throws Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tpu {

/// Bytes that are owned, and bytes that another owns.
using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;
/// The extent of each axis, outermost first; empty for a scalar.
using Shape = std::vector<int32_t>;

/// The type of a tensor's elements, numbered as in the .tflite format.
enum class DataType : int8_t {
  kFloat32 = 0,
  kFloat16 = 1,
  kInt32 = 2,
  kUint8 = 3,
  kInt64 = 4,
  kBool = 6,
  kInt16 = 7,
  kInt8 = 9,
};

/// In bytes; 0 for a value that is not listed above.
size_t element_size(DataType type);
/// "uint8", "float32" and so on.
std::string_view to_string(DataType type);
/// "1x300x300x3", or "scalar".
std::string to_string(const Shape& shape);

/// real = scale * (stored - zero point). Several entries mean one for each index along `axis`.
struct Quantization {
  std::vector<float> scales;         // finite and positive; empty if the tensor is not quantised
  std::vector<int32_t> zero_points;  // as many as `scales`, each in the range of the type
  int axis = 0;

  bool operator==(const Quantization&) const = default;
};

/// Describes a tensor; only a constant comes with its values.
struct Tensor {
  std::string name;  // may be empty, or the same as another's
  DataType type = DataType::kFloat32;
  Shape shape;  // row-major; every extent is at least 0, and bytes() is within the limits
  Quantization quantization;
  ByteView data;  // a constant's bytes(), aligned for its type; empty for other tensors

  /// Its size, in elements and in bytes.
  size_t elements() const;
  size_t bytes() const { return elements() * element_size(type); }
  /// Whether it has `data`, and whether it has a scale.
  bool constant() const { return !data.empty(); }
  bool quantized() const { return !quantization.scales.empty(); }
  /// The first of each; 1 and 0 if it is not quantised.
  float scale() const { return quantized() ? quantization.scales[0] : 1.0F; }
  int32_t zero_point() const { return quantized() ? quantization.zero_points[0] : 0; }
};

/// "'image' (uint8 1x300x300x3)", for messages.
std::string describe(const Tensor& tensor);

/// Views aligned tensor bytes as elements.
template <class T>
std::span<const T> elements_of(ByteView bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// Views elements as tensor bytes.
template <class T>
ByteView bytes_of(const std::vector<T>& elements) {
  return {reinterpret_cast<const uint8_t*>(elements.data()), elements.size() * sizeof(T)};
}

}  // namespace tpu
