// The files that were built or installed with the running program. The path of a program or a
// plugin is empty if it is not there.
#pragma once

#include <filesystem>

namespace tpu {

/// GStreamer itself looks in no build tree, and below no prefix but its own.
std::filesystem::path own_plugin();
std::filesystem::path own_downloader();
std::filesystem::path own_feed();
/// Such as "profiles". It is where that should be, even if it is not there.
std::filesystem::path own_data(const char* folder);

}  // namespace tpu
