#pragma once

#include <utility>

#include "app/drone-feed/flight/telemetry/readings.h"

namespace tpu::mavlink {

/// Autopilots count the height from home, which can be moved in flight. This keeps it counted from
/// the take-off point.
class TakeOff {
 public:
  using Time = std::chrono::nanoseconds;

  /// Home follows a disarmed aircraft, and is set again as it is armed.
  void note_disarmed(Time time) {
    *this = {};
    settled_ = time + std::chrono::seconds(3);
  }

  /// With `may_mend_home`, a move may instead be the autopilot's mending of a drifted altitude.
  void correct(reading::Position& position, Time time, bool may_mend_home) {
    constexpr double kLeastMove = 0.5;
    constexpr std::chrono::seconds kMoment(2), kShortestStopover(20);
    if (!position.has_height) return last_.reset();
    const auto last = std::exchange(last_, Heights{time, position.height, position.altitude});
    if (last && last->time > settled_) {
      const double rise = position.altitude - last->above_sea;
      const double seeming_rise = position.height - last->above_home;
      const double move = std::abs(rise - seeming_rise) < kLeastMove ? 0 : rise - seeming_rise;
      // If it is the altitude that has stepped, the height is still good.
      if (time - last->time > kShortestStopover) {
        unexplained_ += move;
      } else if (time - last->time > kMoment || std::abs(seeming_rise) > std::abs(rise)) {
        home_ += move;
      }
    }
    position.height += home_;
    position.height_doubt = std::hypot(unexplained_, may_mend_home ? home_ : 0);
  }

 private:
  struct Heights {
    Time time;
    double above_home, above_sea;
  };

  std::optional<Heights> last_;
  Time settled_ = Time::min();
  double home_ = 0, unexplained_ = 0;  // metres above the take-off point
};

}  // namespace tpu::mavlink
