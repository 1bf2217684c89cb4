#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "driver/cpu/executor.h"
#include "driver/model/package.h"

namespace tpu::runtime {

/// A range of a slot's memory, and how a tensor lies in it.
struct Place {
  size_t offset = 0, bytes = 0;
  const Layout* layout = nullptr;

  std::span<uint8_t> in(std::span<uint8_t> memory) const { return memory.subspan(offset, bytes); }
};

/// An Edge TPU operator, with the host's work that must come before it.
struct Stage {
  const Operator* op = nullptr;
  std::unique_ptr<cpu::Executor> host;
  std::vector<int> host_results;
  std::vector<Place> inputs, outputs;
  std::vector<size_t> copied_inputs;  // those whose tensor has its home elsewhere
  Place scratch;

  bool needs_host() const { return host || !copied_inputs.empty(); }
};

/// How a graph is cut between chip and host, and where in a slot's memory the tensors that cross
/// over are kept. Host operators run as late as they can: those that no chip waits for are the
/// tail.
class RunPlan {
 public:
  /// The graph must outlive it. Throws Error.
  RunPlan(const Graph& graph, Kernels kernels);

  const Graph& graph() const { return graph_; }
  const std::vector<Stage>& stages() const { return stages_; }
  size_t slot_bytes() const { return slot_bytes_; }
  /// Null for a tensor that no slot holds.
  const Place* home(int tensor) const;
  /// Null if no operator is left after the chip.
  cpu::Executor* tail() const { return tail_.get(); }
  const std::vector<int>& tail_results() const { return tail_results_; }

  /// Copies a constant, or a tensor from its home, in row-major form.
  void read(int tensor, std::span<uint8_t> memory, std::span<uint8_t> to) const;
  /// Does a stage's host work, which fills the chip's input buffers.
  void prepare(const Stage& stage, std::span<uint8_t> memory) const;

 private:
  Place reserve(size_t bytes, const Layout* layout);
  void place_stage(Stage& stage);
  void give_plain_home(int tensor);

  const Graph& graph_;
  std::vector<Stage> stages_;
  std::unique_ptr<cpu::Executor> tail_;
  std::vector<int> tail_results_;
  std::map<int, Place> homes_;
  std::deque<Layout> plain_layouts_;
  size_t slot_bytes_ = 0;
};

}  // namespace tpu::runtime
