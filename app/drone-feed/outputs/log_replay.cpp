// Takes the telemetry from a .tlog, and says so when that does not cover the video.
#include <cmath>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/mavlink/log_file.h"
#include "app/drone-feed/outputs/output.h"
#include "app/drone-feed/telemetry/locator.h"
#include "tpuinfer/file.h"

namespace tpu::feed {
namespace {

constexpr size_t kLargestLog = 500'000'000;
/// A log may fall short of its video by this much, and not be mentioned.
constexpr std::chrono::seconds kSlack(2);
constexpr const char* kAboutOffset =
    "Check that the log is of this flight, and set offset_seconds under [telemetry] to how long "
    "after its first packet the video starts";

std::string seconds_text(Nanoseconds time) {
  return concat(std::round(std::chrono::duration<double>(time).count() * 10) / 10, " s");
}

/// Its times count from the video's start.
struct FlightLog {
  History history;
  std::optional<Nanoseconds> first_position;
  Nanoseconds last_position{0};
};

FlightLog load_log(const Settings& settings) {
  const std::string& file = settings.telemetry.file;
  const Nanoseconds offset = from_seconds(settings.telemetry.offset_seconds);
  FlightLog log;
  const auto keep = [&](Nanoseconds time, const reading::Reading& reading) {
    log.history.add(time - offset, reading);
    if (!std::holds_alternative<reading::Position>(reading)) return;
    log.last_position = time - offset;
    if (!log.first_position) log.first_position = log.last_position;
  };
  const mavlink::LogSummary summary = mavlink::read_log(
      read_file(file, "telemetry log", kLargestLog), settings.mavlink.system_id, keep);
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
  if (!log.first_position) {
    fail(ErrorCode::kInvalidArgument, file,
         " holds no position of the aircraft. It needs "
         "GLOBAL_POSITION_INT and ATTITUDE, from a flight with a GPS fix");
  }
  if (log.last_position < Nanoseconds(0)) {
    fail(ErrorCode::kInvalidArgument, file, " does not overlap the video: it ends ",
         seconds_text(-log.last_position), " before the first frame. ", kAboutOffset);
  }
  // The ground station's clock stands in for an aircraft that sends none.
  if (!log.history.at({}).utc && reading::is_real(*summary.start)) {
    log.history.add(-offset, reading::Clock{*summary.start});
  }
  return log;
}

class LogReplay final : public Output {
 public:
  LogReplay(const Settings& settings, Telemetry& telemetry)
      : file_(settings.telemetry.file), telemetry_(telemetry) {
    FlightLog log = load_log(settings);
    first_ = *log.first_position;
    last_ = log.last_position;
    telemetry.replay(std::move(log.history));
    warn_of_missing_view(settings);
    if (first_ > kSlack) {
      warn(file_, " does not overlap the first ", seconds_text(first_),
           " of the video, as it has no position until then. ", kAboutOffset);
    }
    ticker_ = watch_interval(std::chrono::seconds(1), [this] { check_for_end(); });
  }

  void announce() const override {
    say("Telemetry: ", file_, ", with positions from ", seconds_text(first_), " to ",
        seconds_text(last_), " of the video");
  }

  void finish() override {
    check_for_end();
    const Nanoseconds seen = telemetry_.furthest_frame();
    if (seen > Nanoseconds(0) && seen < first_) {
      warn(file_, " does not overlap the video, which ended ", seconds_text(first_ - seen),
           " before its first position. ", kAboutOffset);
    }
  }

 private:
  void check_for_end() {
    if (!ticker_ || telemetry_.furthest_frame() < last_ + kSlack) return;
    warn(file_, " ends ", seconds_text(last_),
         " into the video, so later frames have no position. ", kAboutOffset);
    ticker_.reset();
  }

  std::string file_;
  Telemetry& telemetry_;
  Nanoseconds first_, last_;
  Watch ticker_;
};

}  // namespace

std::optional<OutputPlan> plan_log_replay(const Settings& settings) {
  if (settings.telemetry.file.empty()) return std::nullopt;
  return OutputPlan{.name = "replaying " + settings.telemetry.file,
                    .alarm = "NO LOG",
                    .summary = "Takes telemetry from " + settings.telemetry.file,
                    .check = [settings] { load_log(settings); },
                    .open =
                        [settings](OutputHost& host) {
                          return std::make_unique<LogReplay>(settings, host.telemetry());
                        }};
}

}  // namespace tpu::feed
