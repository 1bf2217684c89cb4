#pragma once

#include <filesystem>
#include <string_view>

#include "tpuinfer/tensor.h"

namespace tpu {

/// Reads a whole file of at most `limit` bytes. `what` names it in errors, as in "model".
Bytes read_file(const std::filesystem::path& path, std::string_view what, size_t limit);

/// Writes beside the file and renames, so that a failure leaves the old file or none.
void write_file(const std::filesystem::path& path, ByteView bytes);

}  // namespace tpu
