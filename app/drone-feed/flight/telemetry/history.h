#pragma once

#include <deque>
#include <string_view>
#include <tuple>
#include <vector>

#include "app/drone-feed/flight/telemetry/drift.h"
#include "app/drone-feed/flight/telemetry/home_finder.h"

namespace tpu::feed {

/// The aircraft at one moment. What was not known then, or was stale, is left out.
struct Aircraft {
  std::optional<reading::Position> position;
  std::optional<reading::Attitude> attitude;
  std::optional<reading::Gimbal> gimbal;
  std::optional<reading::Zoom> zoom;
  std::optional<reading::Gps> gps;
  std::optional<UtcTime> utc;
  std::optional<reading::Battery> battery;
  std::optional<reading::Home> home;
  std::optional<reading::Terrain> terrain;       // with the clearance of this moment
  std::shared_ptr<const vision::Terrain> tiles;  // which may lack this place
  /// Why nothing can be placed from it, as Locator::judge() finds. It is a literal.
  std::string_view problem;
  /// Seconds to the nearest reading of each, over which it had to be estimated.
  double position_gap = 0, attitude_gap = 0;
  double drift = 0;  // metres that the position has moved, and the velocity does not bear out
  bool had_position = false, had_attitude = false;  // at some time before
  bool is_landed = false, is_crowded = false;
};

/// Readings in the order of their times.
class History {
 public:
  using Time = std::chrono::nanoseconds;
  using Entries = std::vector<std::pair<Time, reading::Reading>>;

  /// It replaces one of its kind from the same few milliseconds.
  void add(Time time, const reading::Reading& reading);
  /// It keeps the last reading of each kind between them, however old.
  void forget(Time from, Time to);
  /// It judges nothing, and gives no `problem`.
  Aircraft at(Time time) const;
  /// The last that had come by then.
  std::optional<reading::Channels> channels_at(Time time) const;
  /// The readings from which another history could go on from that moment.
  std::vector<reading::Reading> state_at(Time time) const;
  /// Those after the one time and up to the other, in order.
  Entries between(Time from, Time to) const;

 private:
  template <class Kind>
  void insert(Time time, const Kind& value);

  template <class... Kinds>
  using Series = std::tuple<std::deque<std::pair<Time, Kinds>>...>;

  Series<reading::Position, reading::Attitude, reading::Gimbal, reading::Gps, reading::Clock,
         reading::Channels, reading::Battery, reading::Landed, reading::Zoom, reading::Home,
         reading::Terrain, reading::Tiles>
      series_;
  DriftGauge gauge_;
  HomeFinder home_finder_;
  bool is_crowded_ = false;  // which puts earlier readings in doubt too
};

}  // namespace tpu::feed
