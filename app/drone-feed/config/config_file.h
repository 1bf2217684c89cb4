#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "app/drone-feed/config/settings.h"

namespace tpu::feed {

/// Where settings come from, kept so that SIGHUP can read them again.
struct SettingsOrigin {
  std::filesystem::path file;                              // empty: the defaults
  std::vector<std::pair<std::string, std::string>> flags;  // keys and values, which override it
};

/// Throws Error. Every mistake in the file is listed, each with its line.
Settings load_settings(const SettingsOrigin& origin);

}  // namespace tpu::feed
