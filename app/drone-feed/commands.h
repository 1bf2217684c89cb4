// What the command line can ask of the program. Each throws Error.
#pragma once

#include "app/drone-feed/config/command_line.h"
#include "app/drone-feed/program.h"

namespace tpu::feed {

/// Runs live until it is stopped, and gives the exit status.
int serve(Program& program, const CommandLine& line, const Settings& settings);

/// Refuses unless the source is a file or a folder, and each file to be written is a different one.
void check_for_one_pass(const Settings& settings, const std::string& output);
/// Goes through that source, and gives the exit status.
int pass_once(Program& program, const CommandLine& line, const Settings& settings);

/// Serves the page for the folder of --review until it is stopped, and gives the exit status.
int review(Program& program, const CommandLine& line, Settings settings);

/// Says what is ready on this machine and what is not, and checks the plan's parts. It opens no
/// socket and no Coral, and changes no file.
void print_check(const Plan& plan, bool shows_pipelines);

}  // namespace tpu::feed
