#include "driver/model/graph_check.h"

#include <algorithm>

#include "driver/model/package.h"
#include "tpuinfer/error.h"
#include "tpuinfer/limits.h"

namespace tpu {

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
