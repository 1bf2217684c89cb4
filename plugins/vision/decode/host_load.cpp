#include "plugins/vision/decode/host_load.h"

#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

/// About a tenth of a second on a Pi Zero, which is longer than most models take on the chip.
constexpr double kManyMultiplications = 20e6;

/// Those of a convolution or a matrix product; 0 for any other operator.
double multiplications(const Graph& graph, const Operator& op) {
  if (op.inputs.size() < 2 || op.outputs.empty() || op.inputs[0] == kNoTensor ||
      op.inputs[1] == kNoTensor)
    return 0;
  const Shape& data = graph.tensors[op.inputs[0]].shape;
  const Tensor& weights = graph.tensors[op.inputs[1]];
  if (data.empty() || weights.shape.empty() || weights.elements() == 0) return 0;
  const auto results = static_cast<double>(graph.tensors[op.outputs[0]].elements());
  const auto all_weights = static_cast<double>(weights.elements());
  switch (op.code) {
    case OpCode::kConv2D:
    case OpCode::kTransposeConv:
    case OpCode::kFullyConnected:
      return results * all_weights / weights.shape.front();
    case OpCode::kDepthwiseConv2D:
      return results * all_weights / weights.shape.back();
    case OpCode::kBatchMatMul:
      return results * data.back();
    default:
      return 0;
  }
}

}  // namespace

double host_multiplications(const Graph& graph) {
  double total = 0;
  for (const Operator& op : graph.operators) total += multiplications(graph, op);
  return total;
}

std::optional<std::string> host_load_warning(const Model& model) {
  if (!model.compiled()) return std::nullopt;
  const Graph& graph = model.graph();
  const double total = host_multiplications(graph);
  if (total < kManyMultiplications) return std::nullopt;
  int layers = 0;
  for (const Operator& op : graph.operators) layers += multiplications(graph, op) > 0;
  return concat("much of this model runs on the host: the compiler left it ", layers,
                layers == 1 ? " layer" : " layers", " with ", static_cast<uint64_t>(total / 1e6),
                " million multiplications an inference, so the CPU will limit the frame rate; ",
                "'edgetpu_compiler -s' shows which operators it could not map");
}

}  // namespace tpu::vision
