#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "tpuinfer/graph.h"

namespace tpu {

/// Runs a graph that was put together in memory, on the host with the reference kernels. With it a
/// decoder can run a model's own last operators on just the few anchors that matter. One thread
/// uses it at a time.
class HostGraph {
 public:
  /// The bytes of the graph's constants must outlive this. Throws Error: kBadModel for a graph that
  /// is not sound, and kUnsupported for one that the host cannot run.
  explicit HostGraph(Graph graph);
  /// One that was moved from may only be assigned to or destroyed.
  HostGraph(HostGraph&&) noexcept;
  HostGraph& operator=(HostGraph&&) noexcept;
  ~HostGraph();

  /// The graph as it was given.
  const Graph& graph() const;
  /// The storage of an input or an output, by tensor index. It never moves, and a run leaves the
  /// inputs as they were. Throws Error for any other tensor: kInvalidArgument.
  std::span<uint8_t> tensor(int index);
  /// Computes the outputs from the inputs. It allocates nothing, and cannot fail.
  void run();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tpu
