#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "driver/cpu/executor.h"
#include "driver/model/package.h"
#include "tpuinfer/model.h"

namespace tpu::sim {

/// A compiled model, and the plain one that says what its instructions mean.
struct Twins {
  ModelPtr compiled;
  ModelPtr plain;           // not needed if `compiled` is the simulator's own package
  bool is_segment = false;  // of a split model, and so compiled for a chip of its own
};

/// Computes what one Edge TPU operator would, with the part of the plain model that it replaced.
class Twin {
 public:
  /// Throws Error if the plain model is not the one that was compiled, or cannot be run.
  Twin(Twins models, const Operator& op, Kernels kernels);

  const Package& package() const { return *op_.package; }
  /// Whether both are compiled for the same memory, though they may share a token.
  bool overwrites(const Twin& other) const {
    return (models_.is_segment || other.models_.is_segment) &&
           models_.compiled != other.models_.compiled;
  }
  /// From the layers' bytes as they were received to the layers' bytes as they are sent.
  void compute(const std::vector<Bytes>& inputs, std::vector<Bytes>& outputs);

 private:
  std::vector<int> counterparts(const std::vector<int>& tensors) const;
  std::vector<int> operators_between() const;

  const Twins models_;
  const Operator& op_;
  const Model& plain_;
  const std::vector<int> inputs_, outputs_;  // in the plain graph
  std::mutex mutex_;                         // several simulated Corals may run it
  std::unique_ptr<cpu::Executor> executor_;
};

}  // namespace tpu::sim
