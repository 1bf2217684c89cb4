#include "app/drone-feed/feed.h"

#include "app/drone-feed/video/source.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 250ms, kReportInterval = 450ms;
/// After this, the picture starts without the parts that are slow to open.
constexpr auto kOpeningTime = 2s;
/// With the log's own allowance, a signal is obeyed within two seconds.
constexpr Nanoseconds kStopAfterSignal = 1500ms, kStopAfterDuration = 8s;

}  // namespace

Feed::Feed(Program& program, const CommandLine& line, const Settings& settings)
    : program_(program),
      duration_(from_seconds(line.duration_seconds)),
      stand_ins_(VideoSettings::of(settings), program.capture, program.frames) {
  const Plan plan = program.plan(settings);
  if (settings.mode() == Mode::kAttended) Source::check(VideoSettings::of(settings));
  program.live.begin(line.origin, settings);
  crew_.hire(plan);
  start_when_ready(settings.mode());
}

// Waiting for the others means that they miss no frame, and that a mistake is found before one.
void Feed::start_when_ready(Mode mode) {
  ticker_ = watch_interval(5ms, [this, mode, deadline = uptime() + kOpeningTime] {
    const bool late = uptime() > deadline;
    if (!crew_.has_tried(Stage::kAnnotator) && !(late && mode == Mode::kUnattended)) return;
    if (!(crew_.has_tried(Stage::kEncoder) && crew_.has_tried(Stage::kOutput)) && !late) return;
    tick();
    crew_.start(Stage::kSource);
    ticker_ = watch_interval(kTick, [this] { tick(); });
  });
}

void Feed::tick() {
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

void Feed::announce(const Status& status) {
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

void Feed::print_counters() const {
  const Status status = crew_.status();
  const InferenceStats stats = last_inference_.value_or(status.inference);
  say("Counters:  captured=", program_.capture.count, " no_signal=", stand_ins_.no_signal_frames(),
      " delivered=", program_.frames.delivered, " inferences=", stats.inferences,
      " faults=", stats.faults, " recoveries=", stats.recoveries, " viewers=", status.viewers);
}

bool Feed::finish() {
  notifier_.send("STOPPING=1");
  const Nanoseconds allowance = ran_its_time_ ? kStopAfterDuration : kStopAfterSignal;
  const Nanoseconds deadline = uptime() + allowance;
  ticker_.reset();
  crew_.stop(Stage::kSource, uptime() + allowance / 5);
  stand_ins_.finish();
  last_inference_ = crew_.status().inference;
  return crew_.finish(deadline) && !program_.live.is_busy();
}

}  // namespace tpu::feed
