#pragma once

#include <vector>

#include "tpuinfer/model.h"

namespace tpu {

/// The one version of the format that is read and written.
inline constexpr uint32_t kTfliteVersion = 3;

/// The name of the buffer that describes a model.
inline constexpr const char* kMetadataName = "TFLITE_METADATA";

struct TfliteContent {
  Graph graph;
  Metadata metadata;
  std::vector<Bytes> aligned_constants;  // those that the file does not align for their type
};

/// Keeps views into `file`, which is aligned for any type. Throws Error.
TfliteContent read_tflite(ByteView file);

/// The TFLITE_METADATA of a file that read_tflite() accepts; empty if it has none.
ByteView metadata_buffer(ByteView file);

}  // namespace tpu
