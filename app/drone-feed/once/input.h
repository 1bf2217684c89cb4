// The file that a single pass goes through.
#pragma once

#include "app/drone-feed/video/video_settings.h"

namespace tpu::feed {

/// Throws Error unless the source is a file, and each file to be written is a different one.
void check_for_one_pass(const Settings& settings, const std::string& output);
/// Files' own counts and lengths are often missing, so it decodes the first frames.
bool is_too_short_to_track(const SourceSettings& source);

}  // namespace tpu::feed
