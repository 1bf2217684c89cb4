#pragma once

#include "app/common/command_line.h"
#include "app/tpuctl/cli/text.h"
#include "plugins/settings/setting.h"
#include "tpuinfer/error.h"

namespace tpu::ctl {

class Command {
 public:
  virtual ~Command() = default;

  /// Names and describes the subcommand, and binds its arguments.
  virtual void declare(CLI::App& command) = 0;
  /// Returns the exit status, or throws. A CLI::ValidationError stands for wrong usage.
  virtual int run() = 0;
};

/// Checks and stores it. Throws CLI::ValidationError.
void take_value(const Setting& setting, std::string given);
/// A flag or an argument with these names, whose default is the setting's.
CLI::Option* add_setting(CLI::App& command, const Setting& setting, const std::string& names);
/// A flag for each setting, with its name.
void add_settings(CLI::App& command, const SettingList& settings);

}  // namespace tpu::ctl
