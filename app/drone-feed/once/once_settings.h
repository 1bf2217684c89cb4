#pragma once

#include "app/drone-feed/config/settings.h"
#include "app/drone-feed/video/video_file.h"

namespace tpu::feed {

/// The settings without what only a flight needs, so that the aircraft's own file will do. Throws
/// Error unless the source is a file, and each file to be written is a different one.
Settings settings_for_one_pass(Settings settings);
/// Also fills in the settings that are learnt from the file. Throws Error.
VideoFile examine_source(Settings& settings);

}  // namespace tpu::feed
