// Each command is a file in this folder, and a line in main.cpp.
#pragma once

#include "app/tpuctl/cli/command_line.h"

namespace tpu::ctl {

std::unique_ptr<Command> list_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> run_command();
std::unique_ptr<Command> bench_command();
std::unique_ptr<Command> fetch_command();
std::unique_ptr<Command> doctor_command();
std::unique_ptr<Command> make_filter_command();
std::unique_ptr<Command> track_command();

}  // namespace tpu::ctl
