#pragma once

#include <memory>
#include <span>

#include "tpuinfer/graph.h"

namespace tpu {

/// Runs a graph that was put together in memory, on the host with the reference kernels. With it a
/// decoder can run a model's own last operators on just the few anchors that matter.
class HostGraph {
 public:
  /// The bytes of the graph's constants must outlive this. Throws Error for what cannot run.
  explicit HostGraph(Graph graph);
  HostGraph(HostGraph&&) noexcept;
  HostGraph& operator=(HostGraph&&) noexcept;
  ~HostGraph();

  const Graph& graph() const;
  /// The storage of an input or an output. It never moves, and a run leaves the inputs as they
  /// were.
  std::span<uint8_t> tensor(int index);
  /// Allocates nothing.
  void run();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tpu
