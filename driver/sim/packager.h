#pragma once

#include <optional>

#include "tpuinfer/model.h"

namespace tpu::sim {

/// Does for the simulator what edgetpu_compiler does for a Coral: it puts all the builtin operators
/// that it can behind one Edge TPU operator. The package uses every kind of hint, and its
/// instructions mean nothing to a real chip. Models given one `token` count as compiled together.
ModelPtr package_plain_model(const ModelPtr& plain, std::optional<uint64_t> token = {});

}  // namespace tpu::sim
