#pragma once

#include "app/drone-feed/outputs/output.h"

namespace tpu::feed {

/// Does what the radio's switches ask for. Each acts as it moves, so a ground station can overrule
/// it until it is moved again.
class Switches {
 public:
  explicit Switches(const SwitchSettings& channels) : channels_(channels) {}

  /// Due for each frame, before the outputs get it.
  void follow(OutputHost& host, Nanoseconds time);

 private:
  SwitchSettings channels_;
  std::optional<bool> overlay_, record_, mark_;  // whether each was last high
};

}  // namespace tpu::feed
