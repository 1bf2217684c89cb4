#include <csignal>

#include "app/drone-feed/base/notifier.h"
#include "app/drone-feed/commands.h"
#include "app/drone-feed/video/source.h"
#include "app/drone-feed/video/stand_ins.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 250ms, kReportInterval = 450ms;
/// After this, the picture starts without the parts that are slow to open.
constexpr auto kOpeningTime = 2s;
/// With the log's own allowance, a signal is obeyed within two seconds.
constexpr Nanoseconds kStopAfterSignal = 1500ms, kStopAfterDuration = 8s;
constexpr unsigned kStopSeconds = 10;

/// A live run, on the main loop. Nothing here waits for a file, a device or the network.
class Feed {
 public:
  /// Starts everything. A failure that is not retried ends the main loop.
  Feed(Program& program, const CommandLine& line, const Settings& settings)
      : program_(program),
        duration_(from_seconds(line.duration_seconds)),
        stand_ins_(VideoSettings::of(settings), program.capture, program.frames) {
    const Plan plan = program.plan(settings);
    if (settings.mode() == Mode::kAttended) Source::check(VideoSettings::of(settings));
    program.live.begin(line.origin, settings);
    crew_.hire(plan);
    start_when_ready(settings.mode());
  }

  void print_counters() const {
    const Status status = crew_.status();
    const InferenceStats stats = last_inference_.value_or(status.inference);
    say("Counters:  captured=", program_.capture.count,
        " no_signal=", stand_ins_.no_signal_frames(), " delivered=", program_.frames.delivered,
        " inferences=", stats.inferences, " faults=", stats.faults,
        " recoveries=", stats.recoveries, " viewers=", status.viewers);
  }

  /// Stops the source, and lets its last frames through to the outputs. False if a part is stuck,
  /// in which case destroying the program would wait for it.
  bool finish() {
    notifier_.send("STOPPING=1");
    const Nanoseconds allowance = ran_its_time_ ? kStopAfterDuration : kStopAfterSignal;
    const Nanoseconds deadline = uptime() + allowance;
    ticker_.reset();
    crew_.stop(Stage::kSource, uptime() + allowance / 5);
    stand_ins_.finish();
    last_inference_ = crew_.status().inference;
    return crew_.finish(deadline) && !program_.live.is_busy();
  }

 private:
  // Waiting for the others means that they miss no frame, and that a mistake is found before one.
  void start_when_ready(Mode mode) {
    ticker_ = watch_interval(5ms, [this, mode, deadline = uptime() + kOpeningTime] {
      const bool late = uptime() > deadline;
      if (!crew_.has_tried(Stage::kAnnotator) && !(late && mode == Mode::kUnattended)) return;
      if (!(crew_.has_tried(Stage::kEncoder) && crew_.has_tried(Stage::kOutput)) && !late) return;
      tick();
      crew_.start(Stage::kSource);
      ticker_ = watch_interval(kTick, [this] { tick(); });
    });
  }

  void tick() {
    const Status status = program_.status();
    if (status.undervoltage) warn(kUndervoltageWarning);
    stand_ins_.follow(status);
    if (uptime() >= report_due_) {
      report_due_ = uptime() + kReportInterval;
      program_.reports.send(status);
    }
    if (program_.frames.delivered > 0) announce(status);
    // "No signal" counts as working unless a restart might bring the camera back.
    if (!status.is_stuck) notifier_.report_frames(program_.frames.delivered);
  }

  void announce(const Status& status) {
    if (!std::exchange(announced_, true)) {
      crew_.announce(Stage::kAnnotator);
      const char* lack = status.facts.needs_encoder ? "none works" : "none is needed";
      say("Encoder:   ", status.encoder.empty() ? lack : status.encoder);
      notifier_.send("READY=1");
      if (duration_ > 0s) {
        end_of_run_ = watch_interval(duration_, [this] {
          ran_its_time_ = true;
          Loop::main().quit();
        });
      }
    }
    crew_.announce();
  }

  Program& program_;
  Crew& crew_ = program_.crew;
  const Nanoseconds duration_;
  Notifier notifier_;
  bool announced_ = false, ran_its_time_ = false;
  std::optional<InferenceStats> last_inference_;  // once the run has ended
  Nanoseconds report_due_{0};
  StandIns stand_ins_;
  Watch ticker_, end_of_run_;
};

/// A driver that hangs in its shutdown must not keep the process alive. It prints nothing, as the
/// log may be what hangs.
void limit_time_to_stop() {
  std::signal(SIGALRM, [](int) { _exit(1); });
  alarm(kStopSeconds);
}

/// Destroying a part that is stuck would wait for it.
[[noreturn]] void leave_at_once(int status) {
  flush_log();
  _exit(status);
}

}  // namespace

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
    print_error(error.what());
    status = 1;
  }
  limit_time_to_stop();
  const bool ended = feed->finish();
  if (status == 0) feed->print_counters();
  try {
    program.check_for_losses(settings);
  } catch (const Error& error) {
    print_error(error.what());
    status = 1;
  }
  if (!ended) leave_at_once(status);
  return status;
}

}  // namespace tpu::feed
