#pragma once

#include <optional>
#include <string>

#include "app/drone-feed/base/loop.h"
#include "app/drone-feed/base/utc.h"

namespace tpu::feed {

enum class Sound { kNone, kAac, kOther };

/// What a file says of itself, before it is played.
struct VideoFile {
  std::string uri;
  Nanoseconds duration{0};  // zero if it does not say
  Sound sound = Sound::kNone;
  /// Of its first frame: by its EXIF data or tags, or else by when it was last written.
  std::optional<UtcTime> filmed_at;

  /// Throws Error if it has no video.
  static VideoFile examine(const std::string& path);
};

/// GStreamer asks every plugin what kind a file is until one is certain, and to ask FFmpeg's it
/// loads over 30 MB of libraries. This takes that plugin's questions away if another knows the
/// file. Its decoders stay.
void recognise_without_ffmpeg(const std::string& path);

}  // namespace tpu::feed
