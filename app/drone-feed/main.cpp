#include <gio/gio.h>

#include <csignal>

#include "app/common/own_files.h"
#include "app/drone-feed/base/log.h"
#include "app/drone-feed/check.h"
#include "app/drone-feed/feed.h"
#include "app/drone-feed/once/input.h"
#include "app/drone-feed/once/single_pass.h"

namespace tpu::feed {
namespace {

constexpr unsigned kStopSeconds = 10;

// GObject deadlocks if one thread first uses a type while another sets up a class that names it, as
// udpsink's does GSocket. The parts start side by side, so these are registered beforehand.
void register_network_types() {
  for (const GType type : {G_TYPE_SOCKET, G_TYPE_INET_ADDRESS, G_TYPE_INET_SOCKET_ADDRESS,
                           G_TYPE_SOCKET_CLIENT, G_TYPE_SOCKET_CONNECTION, G_TYPE_PROXY_RESOLVER,
                           G_TYPE_TLS_CERTIFICATE, G_TYPE_TLS_DATABASE, G_TYPE_TASK}) {
    g_type_ensure(type);
  }
}

void start_gstreamer() {
  register_network_types();
  Owned<GError> error;
  if (!gst_init_check(nullptr, nullptr, Out(error))) {
    fail(ErrorCode::kUnsupported, "GStreamer did not start: ", error->message);
  }
  const std::filesystem::path file = own_plugin();
  if (file.empty()) return;
  const Owned<GstPlugin> plugin(gst_plugin_load_file(file.c_str(), Out(error)));
  if (!plugin) fail(ErrorCode::kUnsupported, "cannot load the plugin: ", error->message);
}

/// A driver that hangs in its shutdown must not keep the process alive. It prints nothing, as the
/// log may be what hangs.
void limit_time_to_stop() {
  std::signal(SIGALRM, [](int) { _exit(1); });
  alarm(kStopSeconds);
}

void print_failure(const std::exception& error) {
  if (const auto* mistakes = dynamic_cast<const ConfigMistakes*>(&error)) {
    for (const std::string& line : mistakes->lines()) print_error(line);
  } else {
    print_error(error.what());
  }
}

/// Destroying a part that is stuck would wait for it.
[[noreturn]] void leave_at_once(int status) {
  flush_log();
  _exit(status);
}

int serve(Program& program, const CommandLine& line, const Settings& settings) {
  std::optional<Feed> feed;
  // A signal that comes during start-up is kept until the loop runs.
  const Watch signals[] = {watch_signal(SIGINT, [] { Loop::main().quit(); }),
                           watch_signal(SIGTERM, [] { Loop::main().quit(); }),
                           watch_signal(SIGHUP, [&] { program.live.reload(); }),
                           watch_signal(SIGUSR1, [&] { feed->print_counters(); })};
  log_in_background();
  start_gstreamer();
  feed.emplace(program, line, settings);
  int status = 0;
  try {
    Loop::main().run();
  } catch (const std::exception& error) {
    print_failure(error);
    status = 1;
  }
  limit_time_to_stop();
  const bool ended = feed->finish();
  if (status == 0) feed->print_counters();
  try {
    program.check_for_losses(settings);
  } catch (const Error& error) {
    print_failure(error);
    status = 1;
  }
  if (!ended) leave_at_once(status);
  return status;
}

int pass_once(Program& program, const CommandLine& line, const Settings& settings) {
  int status = 0;
  std::optional<SinglePass> pass;
  const bool under_nohup = std::signal(SIGHUP, SIG_IGN) == SIG_IGN;
  const auto stop = [&status](int number) {
    status = 128 + number;
    Loop::main().quit();
  };
  const Watch signals[] = {watch_signal(SIGINT, [&] { stop(SIGINT); }),
                           watch_signal(SIGTERM, [&] { stop(SIGTERM); }),
                           under_nohup ? Watch() : watch_signal(SIGHUP, [&] { stop(SIGHUP); }),
                           watch_signal(SIGUSR1, [&] { pass->print_progress(); })};
  start_gstreamer();
  pass.emplace(program, line, settings).run();
  return status;
}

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
  const std::string results = settings.text("inference.results");
  if (!line.check && (results == "-" || results == "/dev/stdout")) keep_log_off_standard_output();
  if (!line.check) return (settings.once ? pass_once : serve)(program, line, settings);
  start_gstreamer();
  print_check(program.plan(settings));
  return 0;
}

}  // namespace
}  // namespace tpu::feed

int main(int count, char** arguments) {
  int status = 1;
  try {
    status = tpu::feed::run(count, arguments);
  } catch (const std::exception& error) {
    tpu::feed::print_failure(error);
  }
  tpu::feed::flush_log();
  return status;
}
