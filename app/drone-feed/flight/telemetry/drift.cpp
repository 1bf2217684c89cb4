#include "app/drone-feed/flight/telemetry/drift.h"

#include <utility>

namespace tpu::feed {
namespace {

/// What a sound velocity may be out by: metres a second, and a share of the speed.
constexpr double kVelocityError = 0.3, kSpeedErrorShare = 0.02;
/// How far sound positions scatter: metres, and seconds of travel.
constexpr double kScatterMetres = 2.5, kScatterSeconds = 0.15;
/// Over a longer gap than this many seconds, the aircraft may have swerved unseen.
constexpr double kLongestSteadyGap = 1, kSwerveAcceleration = 4;

vision::Step joined(vision::Step one, vision::Step other) {
  return {one.north + other.north, one.east + other.east};
}

vision::Step shortened(vision::Step step, double metres) {
  const double share = step.length() > metres ? 1 - metres / step.length() : 0;
  return {step.north * share, step.east * share};
}

/// After these the position may rightly step.
bool is_fresh_start(const reading::Reading& reading) {
  const auto* gps = std::get_if<reading::Gps>(&reading);
  const auto* landed = std::get_if<reading::Landed>(&reading);
  return (gps && !gps->has_fix) || (landed && landed->is_landed) ||
         std::holds_alternative<reading::Crowd>(reading);
}

}  // namespace

std::optional<Drift> DriftGauge::take(Time time, const reading::Reading& reading) {
  if (is_fresh_start(reading)) *this = {};
  const auto* position = std::get_if<reading::Position>(&reading);
  if (!position) return std::nullopt;
  return measure(position->boot_time ? *position->boot_time : time, *position);
}

Drift DriftGauge::measure(Time time, const reading::Position& position) {
  const double seconds =
      std::chrono::duration<double>(time - std::exchange(last_time_, time)).count();
  const std::optional<reading::Position> last = std::exchange(last_, position);
  if (!last || seconds < -kLongestSteadyGap) {
    excess_ = whole_ = {};
    return {};
  }
  const vision::Step velocity{(last->velocity.forward + position.velocity.forward) / 2,
                              (last->velocity.right + position.velocity.right) / 2};
  vision::Step miss = joined(step_between(last->place, position.place),
                             {-velocity.north * seconds, -velocity.east * seconds});
  if (seconds > kLongestSteadyGap)
    miss = shortened(miss, kSwerveAcceleration * seconds * seconds / 4);
  const double speed = velocity.length(), scatter = kScatterMetres + kScatterSeconds * speed;
  whole_ = joined(whole_, miss);
  excess_ = shortened(joined(excess_, miss),
                      (kVelocityError + kSpeedErrorShare * speed) * std::abs(seconds));
  if (excess_.length() == 0) whole_ = {};
  if (whole_.length() < excess_.length()) excess_ = whole_;  // it has come back
  return {excess_.length() > scatter ? whole_.length() : 0};
}

}  // namespace tpu::feed
