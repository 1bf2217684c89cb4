#pragma once

#include <string_view>

#include "tpuinfer/graph.h"

namespace tpu {

/// The graph as a .tflite file that TensorFlow Lite and the Edge TPU compiler read. `metadata` is
/// its TFLITE_METADATA, if it has any.
Bytes write_tflite(const Graph& graph, std::string_view description, ByteView metadata = {});

}  // namespace tpu
