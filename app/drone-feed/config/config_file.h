#pragma once

#include "app/common/join.h"
#include "app/drone-feed/base/settings.h"

namespace tpu::feed {

/// Where settings come from, kept so that SIGHUP can read them again.
struct SettingsOrigin {
  Keys keys;                                          // of every part
  std::filesystem::path file;                         // empty: the defaults
  std::vector<std::function<void(Settings&)>> flags;  // which override it
};

/// Every mistake in a file, each with its line.
class ConfigMistakes : public Error {
 public:
  explicit ConfigMistakes(std::vector<std::string> lines)
      : Error(ErrorCode::kInvalidArgument, join(lines, "; ")), lines_(std::move(lines)) {}
  const std::vector<std::string>& lines() const { return lines_; }

 private:
  std::vector<std::string> lines_;
};

/// Throws Error, which may be ConfigMistakes.
Settings load_settings(const SettingsOrigin& origin);

}  // namespace tpu::feed
