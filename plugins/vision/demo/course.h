#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "plugins/vision/demo/dice.h"
#include "plugins/vision/demo/space.h"

namespace tpu::vision::demo {

/// The first three are the classes that the built-in model knows, in its order.
enum class Kind { kGate, kPad, kCone, kTree, kPine, kFlag, kBale, kTent };

/// Something that stands on the ground.
struct Prop {
  Kind kind;
  Vector place;   // from the ground below the camera
  float heading;  // a gate is flown through in this direction
  float size;     // about 1
  Dice looks;     // for its colours and its shape
};

/// A line that winds northwards for ever, in legs that each begin with a gate.
class Course {
 public:
  /// The height at which the drone passes through a gate.
  static constexpr float kGateCentre = 2.1F;
  /// No prop is farther away than this when it first appears.
  static constexpr float kSight = 190;
  static constexpr size_t kMostProps = 512;

  explicit Course(uint32_t seed);

  Camera camera_at(double seconds) const;
  /// Replaces `props` by those of the legs around the camera.
  void find_props(const Camera& camera, std::vector<Prop>& props) const;

 private:
  struct Wave {
    double amplitude, rate, phase;
  };

  /// How far east the line is, or that quantity's first or second derivative.
  double east_at(double north, int derivative = 0) const;
  float heading_at(double north) const;
  float altitude_at(double north) const;
  void add_leg(int64_t leg, const Camera& camera, std::vector<Prop>& props) const;

  uint32_t seed_;
  std::array<Wave, 3> waves_{};
};

}  // namespace tpu::vision::demo
