#include "app/tpuctl/inference/host_work.h"

#include <algorithm>

#include "driver/cpu/executor.h"

namespace tpu::ctl {
namespace {

/// Operands have not been checked yet, so any of them may be missing or misshapen.
double operations_of(const Graph& graph, const Operator& op) {
  const auto operand = [&](const std::vector<int>& list, size_t position) -> const Tensor& {
    static const Tensor absent;
    const bool given = position < list.size() && list[position] != kNoTensor;
    return given ? graph.tensors[list[position]] : absent;
  };
  const auto size = [](const Tensor& tensor) { return static_cast<double>(tensor.elements()); };
  const Tensor& data = operand(op.inputs, 0);
  const Tensor& weights = operand(op.inputs, 1);
  const double results = size(operand(op.outputs, 0));
  const double first_extent = weights.shape.empty() ? 1 : std::max(1, weights.shape.front());
  const double last_extent = weights.shape.empty() ? 1 : std::max(1, weights.shape.back());

  switch (op.code) {
    case OpCode::kConv2D:
    case OpCode::kFullyConnected:
      return results * size(weights) / first_extent;
    case OpCode::kDepthwiseConv2D:
      return results * size(weights) / last_extent;
    case OpCode::kTransposeConv:
      return size(operand(op.inputs, 2)) * size(weights) / last_extent;
    case OpCode::kBatchMatMul:
      return results * (data.shape.empty() ? 1 : data.shape.back());
    case OpCode::kReshape:
    case OpCode::kSqueeze:
    case OpCode::kExpandDims:
      return 0;
    default:
      return std::max({results, size(data), size(weights)});
  }
}

}  // namespace

HostWork host_work(const Graph& graph) {
  HostWork work;
  for (const Operator& op : graph.operators) {
    if (op.on_chip()) continue;
    ++work.operators;
    ++work.by_name[op.name()];
    work.operations += operations_of(graph, op);
  }
  return work;
}

HostPart host_part(const Graph& graph) {
  std::vector<int> operators, wanted = graph.outputs, results;
  for (size_t i = 0; i < graph.operators.size(); ++i) {
    const Operator& op = graph.operators[i];
    if (op.on_chip()) {
      wanted.insert(wanted.end(), op.inputs.begin(), op.inputs.end());
    } else {
      operators.push_back(static_cast<int>(i));
    }
  }
  for (const int index : wanted) {
    const Operator* producer = graph.producer(index);
    if (producer && !producer->on_chip()) results.push_back(index);
  }
  return {operators, results};
}

void check_host_operators(const Graph& graph) {
  const HostPart part = host_part(graph);
  const cpu::Executor planned(graph, part.operators, part.results, Kernels::kReference);
}

}  // namespace tpu::ctl
