// From what the detector was shown to the ground on which it could have found a person.
#pragma once

#include "app/drone-feed/search/coverage.h"
#include "plugins/vision/engine/report.h"
#include "plugins/vision/ground/ground_view.h"

namespace tpu::feed {

/// Where it is in doubt, as beside a ridge, it leaves ground out.
std::vector<Strip> searched_ground(const vision::GroundView& view, const vision::Shown& shown);

/// Whether a list of classes, which is empty for all, lets a person through.
bool includes_people(std::string_view classes);

}  // namespace tpu::feed
