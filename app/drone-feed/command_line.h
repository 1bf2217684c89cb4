#pragma once

#include <optional>
#include <string>

#include "app/drone-feed/config/config_file.h"

namespace CLI {
class App;
}

namespace tpu::feed {

struct CommandLine {
  SettingsOrigin origin;
  bool check = false;
  double duration_seconds = 0;  // 0: until stopped
  std::string snapshot;
  /// Set when help, the version or a usage error has been printed, and nothing is left to do.
  std::optional<int> exit_status;
};

CommandLine parse_command_line(int count, char** arguments);

/// Describes the program in `app`, whose parsing then fills `line`.
void declare_flags(CLI::App& app, CommandLine& line);
/// The key of the configuration that a flag overrides; empty if there is none.
std::string key_of_flag(const std::string& name);

}  // namespace tpu::feed
