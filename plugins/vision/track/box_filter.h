#pragma once

#include <utility>

#include "plugins/vision/result.h"
#include "plugins/vision/track/similarity.h"

namespace tpu::vision {

/// How the camera moved over a span of frames.
struct CameraMove {
  Similarity scene;
  float doubt = 0;  // how far off that may be, as a distance

  CameraMove then(const CameraMove& next) const {
    return {scene.then(next.scene), doubt + next.doubt};
  }
};

Vector centre_of(const Box& box);

/// A Kalman filter for a box's centre and size, each with its rate of change. Boxes may be in any
/// unit that is the same along x and y, since all noise is in proportion to the box. Times are in
/// seconds.
class BoxFilter {
 public:
  BoxFilter() = default;
  explicit BoxFilter(const Box& first);

  Box box() const;
  /// Carries the box on by its own motion, and then with the scene.
  void predict(float elapsed, const CameraMove& camera);
  /// The box() that predict() would give.
  Box box_after(float elapsed, const Similarity& scene) const;
  /// A measurement of a weight below 1 is trusted less.
  void correct(const Box& measured, float weight);
  /// Moves the box without taking that for motion.
  void place(const Box& box);
  /// For a box that was not seen: a guessed change of size soon goes wrong.
  void hold_size();
  /// The squared distance to a measurement, in standard deviations, summed over the four values.
  float surprise(const Box& measured) const;

 private:
  struct Estimate {
    float value = 0, rate = 0;
    float value_variance = 0, covariance = 0, rate_variance = 0;
    float bias = 0;  // running mean of the error, in standard deviations

    /// Leaves the value as it is.
    void grow_doubt(float elapsed, float agility);
    void correct(float measured, float noise);
    float surprise(float measured, float noise) const;
  };

  float scale() const;
  /// The centre and the size.
  std::pair<Vector, Vector> carried(float elapsed, const Similarity& scene) const;

  Estimate x_, y_, width_, height_;
};

}  // namespace tpu::vision
