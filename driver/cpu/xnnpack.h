#pragma once

#include "driver/cpu/layer.h"

namespace tpu::cpu {

/// The layer as XNNPACK runs it. Empty if the node asks for reference kernels, if the library is
/// not built in, or if it cannot take this layer.
Step xnnpack_layer(const Node& node, const Layer& layer);

}  // namespace tpu::cpu
