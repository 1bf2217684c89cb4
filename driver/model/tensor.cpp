#include "tpuinfer/tensor.h"

#include "tpuinfer/error.h"

namespace tpu {
namespace {

struct TypeFacts {
  std::string_view name;
  size_t size;
};

TypeFacts facts(DataType type) {
  switch (type) {
    case DataType::kFloat32:
      return {"float32", 4};
    case DataType::kFloat16:
      return {"float16", 2};
    case DataType::kInt32:
      return {"int32", 4};
    case DataType::kUint8:
      return {"uint8", 1};
    case DataType::kInt64:
      return {"int64", 8};
    case DataType::kBool:
      return {"bool", 1};
    case DataType::kInt16:
      return {"int16", 2};
    case DataType::kInt8:
      return {"int8", 1};
  }
  return {"unknown", 0};
}

}  // namespace

size_t element_size(DataType type) { return facts(type).size; }

std::string_view to_string(DataType type) { return facts(type).name; }

std::string to_string(const Shape& shape) {
  std::string text;
  for (const int32_t extent : shape) text += (text.empty() ? "" : "x") + std::to_string(extent);
  return text.empty() ? "scalar" : text;
}

size_t Tensor::elements() const {
  size_t count = 1;
  for (const int32_t extent : shape) count *= static_cast<size_t>(extent);
  return count;
}

std::string describe(const Tensor& tensor) {
  return concat("'", tensor.name, "' (", to_string(tensor.type), " ", to_string(tensor.shape), ")");
}

}  // namespace tpu
