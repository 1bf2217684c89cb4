#pragma once

#include <string>

#include "app/drone-feed/search/search.h"

namespace tpu::feed {

/// The flight from above, with north at the top. The report and the page both paint this.
struct PlanView {
  using Spot = std::array<double, 2>;  // metres to the east and to the south

  Place origin;

  Spot spot(Place place) const;
  /// As the data of an SVG path.
  std::string draw(const Coverage& ground) const;
};

/// "confirmed", "mark" or "unjudged", for the report's styles.
const char* class_of(const Sighting& sighting);

/// An <svg> for the report, with the paths, the searched ground, and the sightings with
/// their error circles. It is empty if nothing has a position.
std::string draw_plan_view(const Findings& findings);

}  // namespace tpu::feed
