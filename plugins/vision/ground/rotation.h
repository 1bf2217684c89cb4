// Directions and turns in an aircraft's axes: forward, right and down, or north, east and down.
#pragma once

#include <numbers>

namespace tpu::vision {

inline constexpr double kDegree = std::numbers::pi / 180;  // in radians

struct Direction {
  double forward = 0, right = 0, down = 0;
};

inline double dot(const Direction& a, const Direction& b) {
  return a.forward * b.forward + a.right * b.right + a.down * b.down;
}

/// In degrees. Yaw, to the right, comes first; then pitch, upwards; then roll, right side down.
struct Angles {
  double roll = 0, pitch = 0, yaw = 0;
};

/// A quaternion of length 1, which takes directions from a body's axes to those around it.
struct Rotation {
  double w = 1, x = 0, y = 0, z = 0;

  static Rotation of(const Angles& angles);
  Angles angles() const;
  /// Its axis, with a length of as many degrees as it turns.
  Direction turn() const;
  Rotation inverse() const { return {w, -x, -y, -z}; }
  /// `inner` is of a body that is carried by this one, as a camera is by an airframe.
  Rotation operator*(const Rotation& inner) const;
  Direction operator*(const Direction& direction) const;
};

/// That share of the shortest turn from one to the other.
Rotation between(const Rotation& from, const Rotation& to, double share);

}  // namespace tpu::vision
