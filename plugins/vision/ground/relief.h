#pragma once

#include <memory>

#include "plugins/vision/ground/rotation.h"
#include "plugins/vision/ground/terrain.h"

namespace tpu::vision {

/// One standard deviation of what unknown ground rises or falls by, for each metre: anywhere, and
/// where it is likely to be mountains.
inline constexpr double kUsualSlope = 0.1, kSteepSlope = 0.3;
/// No ray is followed over terrain for more metres than this.
inline constexpr double kTerrainReach = 2000;

/// What is known of the ground around a camera. By default it is level for sure.
struct Ground {
  std::shared_ptr<const Terrain> terrain;  // if it is set, it covers the camera's place
  /// Without terrain, the ground is taken to be level with this place, and the doubt of that grows
  /// by `slope` for each metre away.
  std::optional<Place> known_at;
  double slope = kUsualSlope;
  double error = 0;  // metres: one standard deviation of its height, even where that is known
};

/// The ground in metres from a camera, to the north, to the east and down.
class Relief {
 public:
  struct Hit {
    double range = 0;
    Direction normal{0, 0, 1};  // into the ground, with a length of 1
    double doubt = 0;           // one standard deviation of the ground's height there
  };

  /// The camera is `height` above the ground beneath it. The ground must outlive this.
  Relief(const Ground& ground, Place camera, double height);

  /// How far below the camera the ground lies. Where that is not known, it is as beneath it.
  double depth_at(Step step) const;
  /// Where a ray of length 1 first meets the ground.
  std::optional<Hit> trace(const Direction& ray) const;

 private:
  std::optional<Terrain::Sample> sample(Step step) const;
  std::optional<Hit> march(const Direction& ray) const;
  Direction normal_at(Step step) const;

  const Ground& ground_;
  Place camera_;
  double height_, altitude_ = 0;
  Step degree_;  // the metres in one
};

}  // namespace tpu::vision
