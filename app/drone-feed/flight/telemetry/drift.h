#pragma once

#include <utility>

#include "app/drone-feed/flight/telemetry/readings.h"

namespace tpu::feed {

/// Measures how far the position has moved in a way that the reported velocity does not bear out.
/// A GPS that jumps or walks off still reports the true velocity, or the autopilot's filter does.
/// Nothing tells which of two places is right, so a drift lasts until the position comes back, or
/// until the velocity's own error could explain it.
class DriftGauge {
 public:
  using Time = std::chrono::nanoseconds;

  /// Takes every reading in the order of arrival, and answers in metres for each position.
  double take(Time time, const reading::Reading& reading) {
    if (is_fresh_start(reading)) *this = {};
    const auto* position = std::get_if<reading::Position>(&reading);
    if (!position) return 0;
    return measure(position->boot_time ? *position->boot_time : time, *position);
  }

 private:
  /// What a sound velocity may be out by: metres a second, and a share of the speed.
  static constexpr double kVelocityError = 0.3, kSpeedErrorShare = 0.02;
  /// How far sound positions scatter: metres, and seconds of travel.
  static constexpr double kScatterMetres = 2.5, kScatterSeconds = 0.15;
  /// Over a longer gap than this many seconds, the aircraft may have swerved unseen.
  static constexpr double kLongestSteadyGap = 1, kSwerveAcceleration = 4;

  static vision::Step joined(vision::Step one, vision::Step other) {
    return {one.north + other.north, one.east + other.east};
  }

  static vision::Step shortened(vision::Step step, double metres) {
    const double share = step.length() > metres ? 1 - metres / step.length() : 0;
    return {step.north * share, step.east * share};
  }

  /// After these the position may rightly step.
  static bool is_fresh_start(const reading::Reading& reading) {
    const auto* gps = std::get_if<reading::Gps>(&reading);
    const auto* landed = std::get_if<reading::Landed>(&reading);
    return (gps && !gps->has_fix) || (landed && landed->is_landed) ||
           std::holds_alternative<reading::Crowd>(reading);
  }

  double measure(Time time, const reading::Position& position) {
    const double seconds =
        std::chrono::duration<double>(time - std::exchange(last_time_, time)).count();
    const std::optional<reading::Position> last = std::exchange(last_, position);
    if (!last || seconds < -kLongestSteadyGap) {
      excess_ = whole_ = {};
      return 0;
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
    return excess_.length() > scatter ? whole_.length() : 0;
  }

  std::optional<reading::Position> last_;
  Time last_time_{0};
  vision::Step excess_;  // beyond what the velocity's error explains
  vision::Step whole_;   // since there was last no excess
};

}  // namespace tpu::feed
