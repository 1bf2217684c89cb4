#include <csignal>

#include "app/common/own_plugin.h"
#include "app/drone-feed/base/log.h"
#include "app/drone-feed/check.h"
#include "app/drone-feed/feed.h"

namespace tpu::feed {
namespace {

constexpr unsigned kStopSeconds = 10;

void start_gstreamer() {
  Owned<GError> error;
  if (!gst_init_check(nullptr, nullptr, Out(error))) {
    fail(ErrorCode::kUnsupported, "GStreamer did not start: ", error->message);
  }
  const std::filesystem::path file = own_plugin();
  if (file.empty()) return;
  const Owned<GstPlugin> plugin(gst_plugin_load_file(file.c_str(), Out(error)));
  if (!plugin) fail(ErrorCode::kUnsupported, "cannot load the plugin: ", error->message);
}

/// A driver that hangs in its shutdown must not keep the process alive.
void limit_time_to_stop() {
  std::signal(SIGALRM, [](int) {
    constexpr std::string_view kText = "drone-feed: a device or a disk did not stop in time\n";
    std::ignore = write(STDERR_FILENO, kText.data(), kText.size());
    _exit(1);
  });
  alarm(kStopSeconds);
}

void serve(const CommandLine& line, const Settings& settings) {
  // A closed pipe or a file at its size limit is an error for one output, not the end of all.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::optional<Feed> feed;
  // A signal that comes during start-up is kept until the loop runs.
  const Watch signals[] = {watch_signal(SIGINT, [] { quit_loop(); }),
                           watch_signal(SIGTERM, [] { quit_loop(); }),
                           watch_signal(SIGHUP, [&] { feed->reload(); }),
                           watch_signal(SIGUSR1, [&] { feed->print_counters(); })};
  start_gstreamer();
  feed.emplace(line, settings);
  const std::exception_ptr failure = run_loop();
  limit_time_to_stop();
  if (failure) std::rethrow_exception(failure);
  feed->finish();
}

int run(int count, char** arguments) {
  const CommandLine line = parse_command_line(count, arguments);
  if (line.exit_status) return *line.exit_status;
  const Settings settings = load_settings(line.origin);
  if (line.check) {
    start_gstreamer();
    print_check(settings);
  } else {
    serve(line, settings);
  }
  return 0;
}

}  // namespace
}  // namespace tpu::feed

int main(int count, char** arguments) try {
  return tpu::feed::run(count, arguments);
} catch (const std::exception& error) {
  tpu::feed::print_error(error.what());
  return 1;
}
