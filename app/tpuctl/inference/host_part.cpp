#include "app/tpuctl/inference/host_part.h"

#include "driver/cpu/executor.h"

namespace tpu::ctl {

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
