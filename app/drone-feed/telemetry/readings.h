// What a flight controller reports, whichever protocol it speaks.
#pragma once

#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <variant>

#include "plugins/vision/ground/earth.h"
#include "plugins/vision/ground/rotation.h"

namespace tpu::reading {

struct Position {
  vision::Place place;
  double height = 0;           // metres above the take-off point
  double altitude = 0;         // metres above sea level
  vision::Direction velocity;  // metres a second, to the north, to the east and down
};

/// Of the airframe, with its yaw from north.
struct Attitude {
  vision::Angles angles;
};

/// Of the camera. Roll and pitch are from the horizon.
struct Gimbal {
  vision::Angles angles;
  bool yaw_from_north = false;  // or else from the aircraft's heading
};

struct Gps {
  bool has_fix = false;  // in three dimensions
  int satellites = 0;
  std::optional<double> accuracy;  // metres, as the receiver judges it
  std::optional<double> dilution;  // of precision, which is about 1 under an open sky
  double lag = 0;                  // seconds by which positions may trail the aircraft
};

using UtcTime = std::chrono::sys_time<std::chrono::microseconds>;

struct Clock {
  UtcTime utc;
};

struct Channels {
  /// Pulse widths in microseconds, from channel 1. It is 0 for one that the radio does not have.
  std::array<uint16_t, 18> pulses{};
};

struct Battery {
  double volts = 0;
};

/// Whether it is known to be on the ground, as it is while disarmed.
struct Landed {
  bool is_landed = false;
};

/// A flight controller that knows no better sends zeros, or its own time since it started.
inline bool is_real(vision::Place place) {
  return (place.latitude != 0 || place.longitude != 0) && std::abs(place.latitude) < 90 &&
         std::abs(place.longitude) <= 180;
}
inline bool is_real(UtcTime time) {
  using namespace std::chrono;
  return time > sys_days(2001y / 1 / 1) && time < sys_days(2200y / 1 / 1);
}

using Reading = std::variant<Position, Attitude, Gimbal, Gps, Clock, Channels, Battery, Landed>;

/// Takes a reading, with when it was measured.
using Handler = std::function<void(std::chrono::nanoseconds, const Reading&)>;

}  // namespace tpu::reading
