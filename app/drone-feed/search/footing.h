// From an object's box to where it stands.
#pragma once

#include "plugins/vision/ground/ground_view.h"
#include "plugins/vision/result.h"

namespace tpu::feed {

struct Footing {
  vision::Location location;
  double length = 0, width = 0;  // metres: the longer and the shorter side of what it covers
  bool whole = true;             // false if the frame's edge hides a part that would move it
};

/// What is known of an object that is too far off to be placed.
struct Sightline {
  vision::Place from;
  double height = 0;
  vision::Direction direction;  // to the north, to the east and down
  double spread = 0;            // radians, from the middle of its box to a corner
  vision::Ground ground;

  /// Whether something at that place would have been in the box.
  bool passes(vision::Place place) const;
};

bool touches_edge(const vision::Box& box);

/// False if nothing of its class could be that large or that small, where it stands.
bool has_credible_size(const vision::GroundView& view, const vision::Object& object,
                       const Footing& footing);

vision::OrReason<Footing> find_footing(const vision::GroundView& view, const vision::Box& box);
std::optional<Sightline> find_sightline(const vision::GroundView& view, const vision::Box& box);

}  // namespace tpu::feed
