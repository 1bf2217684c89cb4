#pragma once

#include "app/drone-feed/config/settings.h"

namespace tpu::feed {

/// Prints the pipelines that the settings would build, and notes what this machine lacks for them.
/// It opens no socket, and loads no model.
void print_check(const Settings& settings);

}  // namespace tpu::feed
