#include "driver/model/graph_check.h"

#include <algorithm>
#include <cmath>

#include "driver/model/package.h"
#include "tpuinfer/error.h"
#include "tpuinfer/limits.h"

namespace tpu {
namespace {

bool fits(int32_t zero_point, DataType type) {
  if (type == DataType::kUint8) return zero_point >= 0 && zero_point <= UINT8_MAX;
  if (type == DataType::kInt8) return zero_point >= INT8_MIN && zero_point <= INT8_MAX;
  return zero_point >= INT16_MIN && zero_point <= INT16_MAX;
}

bool has_possible_quantization(const Tensor& tensor) {
  const auto& [scales, zero_points, axis] = tensor.quantization;
  const bool along_axis = axis >= 0 && static_cast<size_t>(axis) < tensor.shape.size() &&
                          static_cast<size_t>(tensor.shape[axis]) == scales.size();
  return zero_points.size() == scales.size() && (scales.size() <= 1 || along_axis) &&
         std::ranges::all_of(scales,
                             [](float scale) { return std::isfinite(scale) && scale > 0; }) &&
         std::ranges::all_of(zero_points, [&](int32_t zero) { return fits(zero, tensor.type); });
}

}  // namespace

void check_tensor(const Tensor& tensor) {
  if (element_size(tensor.type) == 0)
    fail(ErrorCode::kUnsupported, "tensor '", tensor.name, "' has the unsupported type ",
         static_cast<int>(tensor.type), "; export the model with uint8, int8 or float32 tensors");
  if (tensor.shape.size() > limits::kRank)
    fail(ErrorCode::kUnsupported, "tensor '", tensor.name, "' has more than the limit of ",
         limits::kRank, " dimensions");
  uint64_t bytes = element_size(tensor.type);
  for (const int32_t extent : tensor.shape) {
    if (extent < 0)
      fail(ErrorCode::kUnsupported, "tensor ", describe(tensor),
           " has no fixed size; export the model with static shapes");
    // An extent of 0 must not hide the others, as parts of a shape get multiplied too.
    if ((bytes *= std::max(extent, 1)) > limits::kTensorBytes)
      fail(ErrorCode::kUnsupported, "tensor ", describe(tensor), " is larger than the limit of ",
           limits::kTensorBytes, " bytes");
  }
}

void check_values(const Tensor& tensor) {
  if (!has_possible_quantization(tensor))
    fail(ErrorCode::kBadModel, "tensor ", describe(tensor), " has an impossible quantisation");
  if (tensor.constant() && tensor.data.size() != tensor.bytes())
    fail(ErrorCode::kBadModel, "constant ", describe(tensor), " holds ", tensor.data.size(),
         " bytes");
}

bool is_aligned(const Tensor& tensor) {
  return !tensor.constant() ||
         reinterpret_cast<uintptr_t>(tensor.data.data()) % element_size(tensor.type) == 0;
}

void check_indices(const Graph& graph, const std::vector<int>& indices, int lowest) {
  for (const int index : indices)
    if (index < lowest || index >= static_cast<int>(graph.tensors.size()))
      fail(ErrorCode::kBadModel, "it refers to tensor ", index, ", which is missing");
}

void check_graph(const Graph& graph) {
  if (graph.inputs.empty() || graph.outputs.empty())
    fail(ErrorCode::kBadModel, "its graph has no input or no output");
  std::vector<bool> known(graph.tensors.size());
  const auto define = [&](int index) {
    const Tensor& tensor = graph.tensors[index];
    check_tensor(tensor);
    if (known[index] || tensor.constant())
      fail(ErrorCode::kBadModel, "tensor ", describe(tensor), " has two sources");
    known[index] = true;
  };
  for (const int index : graph.inputs) define(index);
  for (const Operator& op : graph.operators) {
    for (const int index : op.inputs)
      if (index != kNoTensor && !known[index] && !graph.tensors[index].constant() &&
          graph.tensors[index].bytes() > 0)
        fail(ErrorCode::kUnsupported, "operator ", op.name(), " reads tensor ",
             describe(graph.tensors[index]),
             " before anything writes it; models that keep state between runs are not supported");
    for (const int index : op.outputs) define(index);
    if (op.on_chip()) check_layers(graph, op);
  }
  for (const int index : graph.outputs)
    if (!known[index] && !graph.tensors[index].constant())
      fail(ErrorCode::kBadModel, "nothing writes its output ", describe(graph.tensors[index]));
}

}  // namespace tpu
