#pragma once

#include "app/drone-feed/flight/telemetry/readings.h"

namespace tpu::mavlink {

/// Autopilots count the height from home, which can be moved in flight. This keeps it counted from
/// the take-off point.
class TakeOff {
 public:
  using Time = std::chrono::nanoseconds;

  /// Home follows a disarmed aircraft, and is set again as it is armed.
  void note_disarmed(Time time);
  /// With `may_mend_home`, a move may instead be the autopilot's mending of a drifted altitude.
  void correct(reading::Position& position, Time time, bool may_mend_home);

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
