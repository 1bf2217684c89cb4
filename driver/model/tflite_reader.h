#pragma once

#include <vector>

#include "tpuinfer/model.h"

namespace tpu {

struct TfliteContent {
  Graph graph;
  Metadata metadata;
  std::vector<Bytes> aligned_constants;  // those that the file does not align for their type
};

/// Keeps views into `file`, which is aligned for any type. Throws Error.
TfliteContent read_tflite(ByteView file);

}  // namespace tpu
