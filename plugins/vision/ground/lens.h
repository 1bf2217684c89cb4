#pragma once

#include <array>
#include <optional>

#include "plugins/vision/ground/rotation.h"

namespace tpu::vision {

/// In fractions of the frame, from its top left corner.
struct Spot {
  double x = 0, y = 0;
};

/// Which way each part of a frame looks, by OpenCV's two models of a lens. OpenCV inverts them in
/// calib3d, which would load three more libraries for two short functions.
struct Lens {
  enum class Model { kPinhole, kFisheye };

  Model model = Model::kPinhole;
  /// These are in frame widths. The centre is counted from the middle of the frame.
  double focal_x = 1, focal_y = 1, skew = 0, centre_x = 0, centre_y = 0;
  /// In OpenCV's order: k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4, or for a fisheye k1 k2 k3 k4.
  std::array<double, 12> distortion{};

  /// One with no distortion, that sees this many degrees across the frame.
  static Lens with_field_of_view(double degrees);

  /// In the camera's axes, with a length of 1. `aspect` is the frame's width over its height.
  /// Nothing where the model folds back, as it may in corners that the calibration did not cover.
  std::optional<Direction> ray(Spot spot, double aspect) const;
  bool operator==(const Lens&) const = default;
};

}  // namespace tpu::vision
