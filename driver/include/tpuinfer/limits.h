// Files are untrusted. What is past these limits is refused before anything is allocated for it.
#pragma once

#include <cstddef>

namespace tpu::limits {

inline constexpr size_t kModelBytes = size_t{256} << 20;   // of a .tflite file
inline constexpr size_t kTensorBytes = size_t{256} << 20;  // of one tensor
/// For each list of host operators, and again for a session's transfer buffers.
inline constexpr size_t kWorkingBytes = size_t{512} << 20;
inline constexpr size_t kRank = 8;                         // dimensions of a tensor
inline constexpr size_t kTensors = 32768;                  // in a file
inline constexpr size_t kOperators = 16384;                // in a file
inline constexpr size_t kFirmwareBytes = size_t{1} << 20;  // of a firmware image

}  // namespace tpu::limits
