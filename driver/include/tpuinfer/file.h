// Whole files, with errors that are fit to show. Any thread may call these.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

#include "tpuinfer/tensor.h"

namespace tpu {

/// Reads a whole file or pipe. `what` names it in errors, as in "model".
/// Throws Error: kNotFound, kIo, or kInvalidArgument for more than `limit` bytes.
Bytes read_file(const std::filesystem::path& path, std::string_view what, size_t limit);

/// Writes beside the file and renames, so that a failure leaves the old file or none. A link is
/// followed, and a device or pipe is written directly. Throws Error: kIo.
void write_file(const std::filesystem::path& path, ByteView bytes);

}  // namespace tpu
