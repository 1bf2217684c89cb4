#pragma once

#include "app/drone-feed/flight/telemetry/readings.h"

namespace tpu::feed {

/// Finds the take-off point. Home can be moved in flight, so the best evidence is where the
/// aircraft last stood, and the next best is the first home that the autopilot reports.
class HomeFinder {
 public:
  /// Takes every reading in the order of arrival, and answers when it knows better than before.
  std::optional<reading::Home> take(const reading::Reading& reading) {
    if (const auto* landed = std::get_if<reading::Landed>(&reading)) is_landed_ = landed->is_landed;
    if (const auto* home = std::get_if<reading::Home>(&reading)) {
      return offer(*home, home->is_guess ? kGuessed : kReported);
    }
    const auto* position = std::get_if<reading::Position>(&reading);
    if (!position) return std::nullopt;
    reading::Home here{position->place, position->altitude - position->height};
    const bool is_low = position->has_height && std::abs(position->height) < kLowMetres;
    if (is_low && is_landed_) return offer(here, kSeen);
    const double speed = std::hypot(position->velocity.forward, position->velocity.right);
    here.is_guess = !is_low || speed > kStillSpeed;
    return offer(here, kGuessed);
  }

 private:
  enum Evidence { kNone, kGuessed, kReported, kSeen };
  static constexpr double kLowMetres = 2, kStillSpeed = 1;

  std::optional<reading::Home> offer(const reading::Home& home, Evidence evidence) {
    if (evidence <= evidence_ && evidence != kSeen) return std::nullopt;
    evidence_ = evidence;
    return home;
  }

  bool is_landed_ = false;
  Evidence evidence_ = kNone;
};

}  // namespace tpu::feed
