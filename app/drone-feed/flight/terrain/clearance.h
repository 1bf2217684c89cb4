#pragma once

#include "app/drone-feed/flight/telemetry/history.h"
#include "plugins/vision/ground/relief.h"

namespace tpu::feed {

struct Clearance {
  double metres = 0;  // of the aircraft above the ground beneath it
  vision::Ground ground;
};

/// By the tiles, or else the autopilot's own map, or else the height above the take-off point. The
/// aircraft must have a position.
Clearance clearance_of(const Aircraft& aircraft);

}  // namespace tpu::feed
