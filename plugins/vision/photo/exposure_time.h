#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

namespace tpu::vision {

/// When a JPEG's EXIF data says that it was taken. A time that names no zone is taken to be in this
/// machine's.
std::optional<std::chrono::sys_seconds> exposure_time(const std::filesystem::path& photo);

}  // namespace tpu::vision
