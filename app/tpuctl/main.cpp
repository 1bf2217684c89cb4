#include <iostream>

#include "app/tpuctl/commands/commands.h"

namespace tpu::ctl {
namespace {

constexpr const char* kFooter =
    R"(Each command has its own --help, and a man page such as tpuctl-run(1).

Environment:
  TPUINFER_STORE       One folder to install into and look in, in place of those below
  TPUINFER_MIRROR      A folder tree or web folder in which fetch looks first
  TPUINFER_SIM_FAULTS  Makes the simulated Coral fail after every so many inferences
  https_proxy          The proxy for downloads; http_proxy and no_proxy apply too

Files:
  $XDG_DATA_HOME/tpuinfer  A user's models and firmware; by default below ~/.local/share
  /var/lib/tpuinfer        Those that root fetches, which the service can read
  /usr/share/tpuinfer      Those that a package brings
  /usr/share/doc/tpuinfer  The full manual

Exit status:
  0, or 1 for a failure or a problem that doctor found, or 2 for wrong usage.

Examples:
  $ tpuctl fetch
  $ sudo tpuctl setup
  $ tpuctl doctor
  $ tpuctl run ssd-mobilenet-v2 street.jpg --output boxes.png)";

int run_program(int count, char** arguments) {
  CLI::App program("Runs and inspects models on a Coral USB Edge TPU.", "tpuctl");
  program.footer(kFooter)->formatter(std::make_shared<HelpFormat>());
  program.set_version_flag("--version", "tpuctl " TPUINFER_VERSION);
  program.require_subcommand(0, 1);
  const Commands commands = all_commands();
  for (const auto& command : commands) command->declare(*program.add_subcommand());

  try {
    program.parse(count, arguments);
    for (size_t i = 0; i < commands.size(); ++i) {
      if (program.get_subcommand(static_cast<int>(i))->parsed()) return commands[i]->run();
    }
    std::cerr << program.help();
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = program.get_subcommands();
    const std::string command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    print_error(concat(error.what(), "; see `tpuctl ", command, "--help`"));
  }
  return kWrongUsage;
}

}  // namespace
}  // namespace tpu::ctl

int main(int count, char** arguments) try {
  const int status = tpu::ctl::run_program(count, arguments);
  if (!std::cout.flush()) tpu::fail(tpu::ErrorCode::kIo, "cannot write to standard output");
  return status;
} catch (const std::bad_alloc&) {
  tpu::ctl::print_error("out of memory");
  return 1;
} catch (const std::exception& error) {
  tpu::ctl::print_error(error.what());
  return 1;
}
