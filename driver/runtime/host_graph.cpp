#include "tpuinfer/host_graph.h"

#include <numeric>

#include "driver/cpu/executor.h"
#include "driver/model/graph_check.h"

namespace tpu {
namespace {

/// The executor counts on what the reader of model files checks.
Graph checked(Graph graph) try {
  for (const Tensor& tensor : graph.tensors) {
    check_tensor(tensor);
    check_values(tensor);
    if (!is_aligned(tensor))
      fail(ErrorCode::kBadModel, "constant ", describe(tensor), " is not aligned for its type");
  }
  check_indices(graph, graph.inputs, 0);
  check_indices(graph, graph.outputs, 0);
  for (const Operator& op : graph.operators) {
    check_indices(graph, op.inputs, kNoTensor);
    check_indices(graph, op.outputs, 0);
  }
  return graph;
} catch (const Error& error) {
  fail(error.code(), "cannot use the graph: ", error.what());
}

/// An input has storage even if no operator reads it.
std::vector<int> all_ends(const Graph& graph) {
  std::vector<int> ends = graph.inputs;
  ends.insert(ends.end(), graph.outputs.begin(), graph.outputs.end());
  return ends;
}

std::vector<int> all_operators(const Graph& graph) {
  std::vector<int> operators(graph.operators.size());
  std::iota(operators.begin(), operators.end(), 0);
  return operators;
}

}  // namespace

struct HostGraph::State {
  explicit State(Graph given)
      : graph(checked(std::move(given))),
        executor(graph, all_operators(graph), all_ends(graph), Kernels::kReference) {}

  Graph graph;
  cpu::Executor executor;
};

HostGraph::HostGraph(Graph graph) : state_(std::make_unique<State>(std::move(graph))) {}
HostGraph::HostGraph(HostGraph&&) noexcept = default;
HostGraph& HostGraph::operator=(HostGraph&&) noexcept = default;
HostGraph::~HostGraph() = default;

const Graph& HostGraph::graph() const { return state_->graph; }
std::span<uint8_t> HostGraph::tensor(int index) { return state_->executor.tensor(index); }
void HostGraph::run() { state_->executor.run(); }

}  // namespace tpu
