// Each command is a file in this folder, and is named twice here.
#pragma once

#include "app/tpuctl/cli/command_line.h"

namespace tpu::ctl {

using Commands = std::vector<std::unique_ptr<Command>>;

std::unique_ptr<Command> list_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> run_command();
std::unique_ptr<Command> bench_command();
std::unique_ptr<Command> fetch_command();
std::unique_ptr<Command> setup_command();
std::unique_ptr<Command> doctor_command();
std::unique_ptr<Command> tune_command();
std::unique_ptr<Command> make_filter_command();
std::unique_ptr<Command> graft_command();
std::unique_ptr<Command> track_command();

/// In the order of --help.
inline Commands all_commands() {
  Commands commands;
  for (const auto make :
       {list_command, info_command, run_command, bench_command, fetch_command, setup_command,
        doctor_command, tune_command, make_filter_command, graft_command, track_command}) {
    commands.push_back(make());
  }
  return commands;
}

}  // namespace tpu::ctl
