// From a spot in a frame to a place on the ground, with how far off that may be.
#pragma once

#include <string_view>
#include <vector>

#include "plugins/vision/ground/earth.h"
#include "plugins/vision/ground/lens.h"
#include "plugins/vision/ground/relief.h"

namespace tpu::vision {

/// Where a camera was when it took a frame.
struct Viewpoint {
  Place place;
  double height = 0;   // metres above the ground beneath it
  Rotation rotation;   // from the camera's axes to north, east and down
  Direction velocity;  // metres a second, to the north, to the east and down
  Direction spin;      // degrees a second, about those three
};

/// The errors of OpenAthena's real sightings hardly grow with range, as if the aircraft were this
/// many metres further out than a receiver admits.
constexpr double kRealBias = 7;

/// One standard deviation of what a viewpoint may be wrong by.
struct Uncertainty {
  double place_metres = 2;  // to the north, and again to the east
  double height_metres = 2;
  double heading_degrees = 3;
  double tilt_degrees = 1.5;  // in pitch, and again in roll
  double time_seconds = 0.05;
  /// Of the place again, but taken to be the same for a whole flight. It fades out for a place that
  /// is good to under 0.25 m, which takes a receiver with corrections.
  double bias_metres = kRealBias;
};

struct Location {
  Place place;
  /// Metres. Nine true positions in ten lie within it. Most of the error is shared by the frames
  /// of one pass, so averaging them does not shrink it.
  double radius = 0;
  double range = 0;  // metres from the camera, in a straight line
  /// The radius without the bias or the doubt of the ground's height, which move neighbours alike.
  /// It tells two objects apart.
  double spread = 0;
  double range_doubt = 0;  // one standard deviation, from the camera's height and the ground's
  double incidence = 0;    // degrees between the ray and the ground
};

/// A value, or the reason that there is none, such as "no GPS fix". The reason is a literal.
template <class Value>
struct OrReason : std::optional<Value> {
  OrReason(Value value) : std::optional<Value>(std::move(value)) {}
  explicit OrReason(std::string_view why) : reason(why) {}

  std::string_view reason;
};

struct GroundView {
  Lens lens;
  double aspect = 1;  // the frame's width over its height
  Viewpoint viewpoint;
  Uncertainty uncertainty;
  Ground ground;

  Relief relief() const { return {ground, viewpoint.place, viewpoint.height}; }
  OrReason<Location> locate(Spot spot) const;
  /// The outline of the ground that is in view, cut off where locate() would give up. It is empty
  /// if there is none.
  std::vector<Place> footprint() const;
};

}  // namespace tpu::vision
