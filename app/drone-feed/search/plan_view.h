#pragma once

#include <span>
#include <string>

#include "app/drone-feed/search/sighting.h"

namespace tpu::feed {

/// The flight from above, with north at the top. The report and the page both paint this.
struct PlanView {
  using Spot = std::array<double, 2>;  // metres to the east and to the south

  Place origin;

  Spot spot(Place place) const;
  /// The ground that was in view, as the data of an SVG path.
  std::string covered(std::span<const PathPoint> path) const;
};

/// An <svg> for the report, with the path, the ground that was in view, and the sightings with
/// their error circles. It is empty if nothing has a position.
std::string draw_plan_view(const RunRecord& run);

}  // namespace tpu::feed
