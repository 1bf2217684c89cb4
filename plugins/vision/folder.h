#pragma once

#include <filesystem>
#include <vector>

namespace tpu::vision {

/// A folder's entries in no order, or as many as were read before `error`. Use it in place of
/// std::filesystem's iterators, whose layout differs between Debian and 32-bit Raspberry Pi OS.
std::vector<std::filesystem::directory_entry> list_folder(const std::filesystem::path& folder,
                                                          std::error_code& error);

}  // namespace tpu::vision
