#pragma once

#include "tpuinfer/session.h"

namespace tpu::runtime {

/// What a session runs, and where.
struct Target {
  ModelPtr model;
  SessionOptions options;  // with the backend settled, and the simulator's bus if that is it
};

/// Applies the rules of Backend. Throws Error.
Target choose_target(const ModelPtr& model, SessionOptions options);

}  // namespace tpu::runtime
