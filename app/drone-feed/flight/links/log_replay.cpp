// Takes the telemetry from a .tlog, and says so when that does not cover the video.
#include <cmath>

#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/flight/links/log_player.h"
#include "app/drone-feed/flight/telemetry/locator.h"

namespace tpu::feed {
namespace {

/// What is held of a log: the video's opening, to which it may loop, and the time around its frame.
constexpr std::chrono::minutes kOpening(5), kBehind(1), kAhead(5);
/// A log may fall short of its video by this much, and not be mentioned.
constexpr std::chrono::seconds kSlack(2);
constexpr const char* kAboutOffset =
    "Check that the log is of this flight, and set offset_seconds under [telemetry] to how long "
    "after its first packet the video starts";

std::string seconds_text(Nanoseconds time) {
  return concat(std::round(std::chrono::duration<double>(time).count() * 10) / 10, " s");
}

/// What one pass through the whole of a log shows. Its times count from the video's start.
struct FlightLog {
  mavlink::Vehicle::Choice choice;
  bool is_crowded = false, has_clock = false;
  UtcTime start;
  std::optional<Nanoseconds> first_position;
  Nanoseconds last_position{0};
};

FlightLog survey_log(const FlightSettings& settings) {
  const std::string& file = settings.telemetry.file;
  FlightLog log;
  const auto note = [&](Nanoseconds time, const reading::Reading& reading) {
    log.has_clock |= std::holds_alternative<reading::Clock>(reading);
    if (!std::holds_alternative<reading::Position>(reading)) return;
    log.last_position = time;
    if (!log.first_position) log.first_position = time;
  };
  LogPlayer player(settings.telemetry, choice_of(settings), note);
  player.play_until(Nanoseconds::max());
  const mavlink::LogSummary& summary = player.summary();
  const mavlink::Vehicle& vehicle = player.vehicle();
  if (!summary.start) {
    fail(ErrorCode::kInvalidArgument, file,
         " holds no MAVLink packets. It must be a .tlog, as a "
         "ground station saves it; a .bin, .ulg, .bbl or .srt log cannot be read");
  }
  if (summary.is_cut_short) {
    warn(file, " is truncated: it ends inside a packet, after ", seconds_text(summary.length),
         ". What comes before is used. If the flight was longer, copy the log again");
  }
  if (summary.damaged_bytes > 0) {
    warn(file, " is damaged: ", summary.damaged_bytes,
         " bytes were skipped, and the rest is used. Copy the log again if you can");
  }
  if (vehicle.is_crowded()) warn("in ", file, ' ', vehicle.aircraft_advice());
  if (settings.view.gimbal && !vehicle.gimbal_advice().empty()) warn(vehicle.gimbal_advice());
  if (!log.first_position) {
    fail(ErrorCode::kInvalidArgument, file,
         " holds no position of the aircraft. It needs "
         "GLOBAL_POSITION_INT and ATTITUDE, from a flight with a GPS fix");
  }
  if (log.last_position < Nanoseconds(0)) {
    fail(ErrorCode::kInvalidArgument, file, " does not overlap the video: it ends ",
         seconds_text(-log.last_position), " before the first frame. ", kAboutOffset);
  }
  log.choice = vehicle.followed();
  log.is_crowded = vehicle.is_crowded();
  log.start = *summary.start;
  return log;
}

class LogReplay final : public Part {
 public:
  LogReplay(const FlightSettings& settings, Mode mode, Telemetry& telemetry, Frames& frames)
      : settings_(settings.telemetry), telemetry_(telemetry), log_(survey_log(settings)) {
    telemetry.replay([this](History& history) {
      history = {};
      history.add({}, reading::Crowd{log_.is_crowded});
      // The ground station's clock stands in for an aircraft that sends none.
      if (!log_.has_clock && is_real(log_.start)) {
        history.add(-from_seconds(settings_.offset_seconds), reading::Clock{log_.start});
      }
    });
    read_on();
    if (!settings.is_recorded) warn_of_missing_view(settings.view);
    if (first_ > kSlack) {
      warn(file_, " does not overlap the first ", seconds_text(first_),
           " of the video, as it has no position until then. ", kAboutOffset);
    }
    ticker_ = watch_interval(std::chrono::seconds(1), [this] { check_for_end(); });
    // A single pass outruns a timer, and can wait for the disk. Its parts may lag by any stretch of
    // the video, so nothing is forgotten.
    const bool waits = mode == Mode::kSinglePass;
    if (!waits) reader_ = watch_interval(std::chrono::milliseconds(250), [this] { read_on(); });
    timing_ = frames.timing.subscribe([this, waits](const Frames::Timing& frame) {
      telemetry_.note_frame(frame.time, frame.into_video);
      last_frame_ = frame.into_video;
      furthest_frame_ = std::max(furthest_frame_.load(), frame.into_video);
      if (waits) player_->play_until(frame.into_video + kAhead);
    });
  }

  void announce() const override {
    say("Telemetry: ", file_, ", with positions from ", seconds_text(first_), " to ",
        seconds_text(last_), " of the video");
  }

  void finish() override {
    check_for_end();
    const Nanoseconds seen = furthest_frame_;
    if (seen > Nanoseconds(0) && seen < first_) {
      warn(file_, " does not overlap the video, which ended ", seconds_text(first_ - seen),
           " before its first position. ", kAboutOffset);
    }
  }

 private:
  void keep(Nanoseconds time, const reading::Reading& reading) {
    telemetry_.replay([&](History& history) {
      history.add(time, reading);
      if (time < -kBehind) history.forget(Nanoseconds::min(), -kBehind);
    });
  }

  void read_on() {
    const Nanoseconds now = last_frame_;
    // After a loop, the last frames of the round before may still be asked about for a moment.
    if (!player_ || (now > kBehind && now < forgotten_until_)) {
      telemetry_.replay([](History& history) { history.forget(kOpening, Nanoseconds::max()); });
      player_.emplace(settings_, log_.choice, std::bind_front(&LogReplay::keep, this));
      forgotten_until_ = {};
    }
    player_->play_until(now + kAhead);
    if (now - kBehind < kOpening) return;
    forgotten_until_ = now - kBehind;
    telemetry_.replay([this](History& history) { history.forget(kOpening, forgotten_until_); });
  }

  void check_for_end() {
    if (!ticker_ || furthest_frame_.load() < last_ + kSlack) return;
    warn(file_, " ends ", seconds_text(last_),
         " into the video, so later frames have no position. ", kAboutOffset);
    ticker_.reset();
  }

  const TelemetrySettings settings_;
  const std::string& file_ = settings_.file;
  Telemetry& telemetry_;
  const FlightLog log_;
  const Nanoseconds first_ = *log_.first_position, last_ = log_.last_position;
  std::optional<LogPlayer> player_;
  Nanoseconds forgotten_until_{0};
  std::atomic<Nanoseconds> last_frame_{}, furthest_frame_{};  // how far into the video
  Watch ticker_, reader_;
  Subscription timing_;
};

}  // namespace

template <>
void plan_part<"log replay">(Plan& plan, Telemetry& telemetry, Frames& frames) {
  plan.declare<TelemetrySettings>();
  const auto flight = FlightSettings::of(plan.settings);
  const std::string& file = flight.telemetry.file;
  if (file.empty()) return;
  const auto open = [&, flight, mode = plan.mode] {
    return std::make_unique<LogReplay>(flight, mode, telemetry, frames);
  };
  plan.add({.tag = "replay",
            .name = "replaying " + file,
            .alarm = "NO LOG",
            .summary = "Takes telemetry from " + file,
            .check = [flight] { survey_log(flight); },
            .open = open});
}

}  // namespace tpu::feed
