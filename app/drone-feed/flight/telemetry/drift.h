#pragma once

#include "app/drone-feed/flight/telemetry/readings.h"

namespace tpu::feed {

/// How far the position has moved in a way that the reported velocity does not bear out.
struct Drift {
  double metres = 0;
};

/// A GPS that jumps or walks off still reports the true velocity, or the autopilot's filter does.
/// Nothing tells which of two places is right, so a drift lasts until the position comes back, or
/// until the velocity's own error could explain it.
class DriftGauge {
 public:
  using Time = std::chrono::nanoseconds;

  /// Takes every reading in the order of arrival, and answers for each position.
  std::optional<Drift> take(Time time, const reading::Reading& reading);

 private:
  Drift measure(Time time, const reading::Position& position);

  std::optional<reading::Position> last_;
  Time last_time_{0};
  vision::Step excess_;  // beyond what the velocity's error explains
  vision::Step whole_;   // since there was last no excess
};

}  // namespace tpu::feed
