// Files are untrusted. What is past these limits is refused before anything is allocated for it.
#pragma once

#include <cstddef>

namespace tpu::limits {

inline constexpr size_t kModelBytes = size_t{256} << 20;
inline constexpr size_t kTensorBytes = size_t{256} << 20;
/// For the host operators of one session, and again for its transfer buffers.
inline constexpr size_t kWorkingBytes = size_t{512} << 20;
inline constexpr size_t kRank = 8;
inline constexpr size_t kTensors = 32768;
inline constexpr size_t kOperators = 16384;
inline constexpr size_t kFirmwareBytes = size_t{1} << 20;

}  // namespace tpu::limits
