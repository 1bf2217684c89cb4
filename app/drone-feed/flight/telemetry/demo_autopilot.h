// What a flight controller would report on the demo flight.
#pragma once

#include <vector>

#include "app/drone-feed/base/status.h"
#include "app/drone-feed/flight/flight_settings.h"
#include "app/drone-feed/flight/telemetry/readings.h"

namespace tpu::feed {

/// Where the course begins: in the Black Rock Desert, although it has no such trees.
inline constexpr vision::Place kDemoOrigin{40.87, -119.06};

/// Whether the source is the demo flight, and nothing else gives telemetry.
bool flies_demo(const SourceFacts& footage, const FlightSettings& flight);
/// The demo's own camera, unless [view] describes one.
ViewSettings demo_view(const SourceFacts& footage, ViewSettings own);
/// So many seconds into the flight.
std::vector<reading::Reading> demo_readings(double seconds);

}  // namespace tpu::feed
