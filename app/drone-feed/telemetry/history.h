#pragma once

#include <deque>
#include <string_view>
#include <tuple>

#include "app/drone-feed/telemetry/readings.h"

namespace tpu::feed {

/// The aircraft at one moment. What was not known then, or was stale, is left out.
struct Aircraft {
  std::optional<reading::Position> position;  // only with a GPS fix
  std::optional<reading::Attitude> attitude;
  std::optional<reading::Gimbal> gimbal;
  std::optional<reading::Gps> gps;
  std::optional<reading::UtcTime> utc;
  std::optional<reading::Battery> battery;
  /// Why the position or the attitude is missing, if one is. It is a literal.
  std::string_view problem;
  /// Seconds to the nearest reading of each, over which it had to be estimated.
  double position_gap = 0, attitude_gap = 0;
};

/// Readings in the order of their times.
class History {
 public:
  using Time = std::chrono::nanoseconds;

  /// It replaces any of its kind that are not earlier.
  void add(Time time, const reading::Reading& reading);
  /// It keeps the last reading of each kind, however old.
  void forget_before(Time time);
  Aircraft at(Time time) const;
  /// The last that had come by then.
  std::optional<reading::Channels> channels_at(Time time) const;

 private:
  template <class... Kinds>
  using Series = std::tuple<std::deque<std::pair<Time, Kinds>>...>;

  Series<reading::Position, reading::Attitude, reading::Gimbal, reading::Gps, reading::Clock,
         reading::Channels, reading::Battery, reading::Landed>
      series_;
};

}  // namespace tpu::feed
