#include "tpuinfer/host_graph.h"

#include <numeric>

#include "driver/cpu/executor.h"

namespace tpu {
namespace {

std::vector<int> all_operators(const Graph& graph) {
  std::vector<int> operators(graph.operators.size());
  std::iota(operators.begin(), operators.end(), 0);
  return operators;
}

}  // namespace

struct HostGraph::State {
  explicit State(Graph given)
      : graph(std::move(given)),
        executor(graph, all_operators(graph), graph.outputs, Kernels::kReference) {}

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
