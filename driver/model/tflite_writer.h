#pragma once

#include <string_view>

#include "tpuinfer/graph.h"

namespace tpu {

/// The graph as a .tflite file that TensorFlow Lite and the Edge TPU compiler read.
Bytes write_tflite(const Graph& graph, std::string_view description);

}  // namespace tpu
