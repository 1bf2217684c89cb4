#pragma once

#include <filesystem>

namespace tpu {

/// The GStreamer plugin that was built or installed with the running program; empty if it is not
/// there. GStreamer itself looks in no build tree, and below no prefix but its own.
std::filesystem::path own_plugin();

}  // namespace tpu
