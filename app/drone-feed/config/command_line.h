#pragma once

#include <optional>
#include <string>

#include "app/drone-feed/config/config_file.h"

namespace tpu::feed {

struct CommandLine {
  SettingsOrigin origin;
  bool check = false, shows_pipelines = false;
  double duration_seconds = 0;  // 0: until stopped
  std::string output, review;
  /// Set when help, the version or a usage error has been printed, and nothing is left to do.
  std::optional<int> exit_status;
};

CommandLine parse_command_line(Keys keys, int count, char** arguments);

}  // namespace tpu::feed
