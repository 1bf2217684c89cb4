// What a flight controller reports, whichever protocol it speaks.
#pragma once

#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <variant>

#include "app/drone-feed/base/utc.h"
#include "plugins/vision/ground/earth.h"
#include "plugins/vision/ground/rotation.h"
#include "plugins/vision/ground/terrain.h"

namespace tpu::reading {

struct Position {
  vision::Place place;
  double height = 0;           // metres above the take-off point
  double altitude = 0;         // metres above sea level
  vision::Direction velocity;  // metres a second, to the north, to the east and down
  bool has_height = true;
  double height_doubt = 0;  // metres by which a move of home may have put it out
  std::optional<std::chrono::milliseconds> boot_time;  // by the flight controller's clock
  double drift = 0;  // metres that it has moved, and the velocity does not bear out
};

/// The take-off point.
struct Home {
  vision::Place place;
  double altitude = 0;
  bool is_guess = false;  // it is only where the aircraft was first heard of
};

/// The ground beneath the aircraft, by the autopilot's own map.
struct Terrain {
  vision::Place place;
  double altitude = 0;
  double clearance = 0;  // metres that the aircraft is above it
  double spacing = 0;    // metres between that map's samples
};

/// The part of the terrain tiles that was in use.
struct Tiles {
  std::shared_ptr<const vision::Terrain> terrain;
};

/// Of the airframe, with its yaw from north.
struct Attitude {
  vision::Angles angles;
  bool may_be_turned = false;  // by 90 degrees, as ArduPilot's is for a tailsitter that hovers
};

/// Of the camera.
struct Gimbal {
  /// Whether roll and pitch are from the horizon or from the airframe.
  enum class Frame { kEarth, kBody, kEither };

  vision::Angles angles;
  bool yaw_from_north = false;  // or else from the aircraft's heading
  bool is_stowed = false;
  Frame frame = Frame::kEarth;
};

/// Of the camera on the gimbal.
struct Zoom {
  double hfov_degrees = 0;
};

struct Gps {
  bool has_fix = false;  // in three dimensions
  int satellites = 0;
  std::optional<double> accuracy;  // metres, as the receiver judges it
  std::optional<double> dilution;  // of precision, which is about 1 under an open sky
  double lag = 0;                  // seconds by which positions may trail the aircraft
};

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

/// Whether the other readings may be of any of several aircraft.
struct Crowd {
  bool is_crowded = false;
};

/// A flight controller that knows no better sends zeros.
inline bool is_real(vision::Place place) {
  return (place.latitude != 0 || place.longitude != 0) && std::abs(place.latitude) < 90 &&
         std::abs(place.longitude) <= 180;
}

using Reading = std::variant<Position, Attitude, Gimbal, Gps, Clock, Channels, Battery, Landed,
                             Zoom, Crowd, Home, Terrain, Tiles>;

/// Takes a reading, with when it was measured.
using Handler = std::function<void(std::chrono::nanoseconds, const Reading&)>;

}  // namespace tpu::reading
