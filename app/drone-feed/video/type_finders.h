#pragma once

#include <string>

namespace tpu::feed {

/// GStreamer asks every plugin what kind a file is until one is certain, and to ask FFmpeg's it
/// loads over 30 MB of libraries. This takes that plugin's questions away if another knows the
/// file. Its decoders stay.
void recognise_without_ffmpeg(const std::string& path);

}  // namespace tpu::feed
