#pragma once

#include <string>

#include "app/drone-feed/search/sighting.h"

namespace tpu::feed {

/// An <svg> for the report, with north at the top: the path, the ground that was in view, and the
/// sightings with their error circles. It is empty if nothing has a position.
std::string draw_plan_view(const RunRecord& run);

}  // namespace tpu::feed
