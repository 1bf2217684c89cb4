#include <csignal>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/commands.h"

namespace tpu::feed {
namespace {

int run(int count, char** arguments) {
  std::signal(SIGUSR1, SIG_IGN);  // until there is something to count; a Zero is slow to start
  Program program;
  const CommandLine line = parse_command_line(program.plan({}).keys, count, arguments);
  if (line.exit_status) return *line.exit_status;
  const Settings settings = load_settings(line.origin);
  if (settings.once) check_for_one_pass(settings, line.output);
  // A closed pipe or a file at its size limit is an error for one output, not the end of all.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (!line.review.empty()) return review(program, line, settings);
  const std::string results = settings.text("inference.results");
  if (!line.check && (results == "-" || results == "/dev/stdout")) keep_log_off_standard_output();
  if (!line.check) return (settings.once ? pass_once : serve)(program, line, settings);
  start_gstreamer();
  print_check(program.plan(settings), line.shows_pipelines);
  return 0;
}

}  // namespace
}  // namespace tpu::feed

int main(int count, char** arguments) {
  int status = 1;
  try {
    status = tpu::feed::run(count, arguments);
  } catch (const tpu::feed::ConfigMistakes& mistakes) {
    for (const std::string& line : mistakes.lines()) tpu::feed::print_error(line);
  } catch (const std::exception& error) {
    tpu::feed::print_error(error.what());
  }
  tpu::feed::flush_log();
  return status;
}
