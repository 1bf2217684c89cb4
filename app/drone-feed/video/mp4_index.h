#pragma once

#include <filesystem>

namespace tpu::feed {

/// Whether it is an MP4 or QuickTime file that ends before its index does.
bool lacks_mp4_index(const std::filesystem::path& path);

}  // namespace tpu::feed
