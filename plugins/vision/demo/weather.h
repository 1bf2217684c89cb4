#pragma once

#include <cstdint>

#include "plugins/vision/demo/color.h"
#include "plugins/vision/demo/space.h"

namespace tpu::vision::demo {

/// The light and the air of one flight.
struct Weather {
  explicit Weather(uint32_t seed);

  /// How much of a thing's colour the haze has taken at that distance, from 0 to 1.
  float haze_at(float distance) const { return distance / (distance + visibility); }

  Vector sun;  // towards it, of length 1
  Color zenith, haze;
  float visibility;  // where the haze has taken half
  float cloud_cover;
};

}  // namespace tpu::vision::demo
