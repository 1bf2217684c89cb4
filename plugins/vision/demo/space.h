// Points and the camera. Lengths are in metres; x is to the east, y is up and z is to the north.
#pragma once

#include <cmath>
#include <numbers>

namespace tpu::vision::demo {

inline constexpr float kTurn = 2 * std::numbers::pi_v<float>;

struct Vector {
  float x = 0, y = 0, z = 0;

  Vector operator+(const Vector& other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator-(const Vector& other) const { return {x - other.x, y - other.y, z - other.z}; }
  Vector operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
  float dot(const Vector& other) const { return x * other.x + y * other.y + z * other.z; }
  float length() const { return std::sqrt(dot(*this)); }
};

inline constexpr Vector kUp{0, 1, 0};

/// The level direction at that angle from north, clockwise.
inline Vector bearing(float angle) { return {std::sin(angle), 0, std::cos(angle)}; }

/// Points are given from the ground below the camera, so floats stay precise on a long flight.
struct Camera {
  double east = 0, north = 0;
  float altitude = 0;
  Vector right, up, forward;

  /// As right, up and depth.
  Vector view(const Vector& point) const {
    const Vector ray = point - kUp * altitude;
    return {ray.dot(right), ray.dot(up), ray.dot(forward)};
  }
};

/// In pixels: the field of view is 90 degrees across at 4:3, and wider pictures see more.
inline float focal_length(int width, int height) {
  return std::sqrt(static_cast<float>(width) * static_cast<float>(height) / 3);
}

}  // namespace tpu::vision::demo
