#include "plugins/vision/decode/origin.h"

#include <algorithm>

namespace tpu::vision {
namespace {

bool keeps_values(const Operator& op) {
  switch (op.code) {
    case OpCode::kQuantize:
    case OpCode::kDequantize:
    case OpCode::kCast:
    case OpCode::kReshape:
    case OpCode::kSqueeze:
    case OpCode::kExpandDims:
    case OpCode::kTranspose:
      return !op.inputs.empty() && op.inputs[0] != kNoTensor;
    default:
      return false;
  }
}

}  // namespace

bool Origin::is_probability() const {
  return is(OpCode::kSoftmax) || is(OpCode::kLogistic) ||
         (range && range->low > -0.01F && range->high < 1.01F);
}

Origin origin_of(const Graph& graph, int tensor) {
  Origin origin;
  while (true) {
    const Tensor& description = graph.tensors[tensor];
    if (!origin.range && description.quantized()) origin.range = range_of(description);
    origin.tensor = tensor;
    origin.producer = graph.producer(tensor);
    if (!origin.producer || !keeps_values(*origin.producer)) return origin;
    tensor = origin.producer->inputs[0];
  }
}

std::vector<int> graph_outputs_from(const Graph& graph, const Operator& op) {
  std::vector<int> found;
  for (const int made : op.outputs) {
    const auto carries = [&](int output) { return origin_of(graph, output).tensor == made; };
    const auto output = std::find_if(graph.outputs.begin(), graph.outputs.end(), carries);
    if (output == graph.outputs.end()) break;
    found.push_back(*output);
  }
  return found;
}

}  // namespace tpu::vision
