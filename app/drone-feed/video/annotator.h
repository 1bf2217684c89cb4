#pragma once

#include "app/drone-feed/base/status.h"
#include "app/drone-feed/video/video_settings.h"

namespace tpu::feed {

/// Loads the model and its labels, and checks the settings against them, with no Coral. Gives the
/// warnings that a run would print about them. Throws Error.
std::vector<std::string> check_model(const InferenceSettings& inference);
/// Throws Error, which starts with "classes: ", if the model lacks one of these.
void check_classes(const Settings& settings, const std::string& classes);

/// Writes the status line, the alert and the first fault on a tpuoverlay, as far as they are
/// wanted.
void write_status(GstElement* overlay, const Status& status, Mode mode);

}  // namespace tpu::feed
