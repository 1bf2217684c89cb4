#include "plugins/vision/demo/course.h"

namespace tpu::vision::demo {
namespace {

constexpr double kLeg = 30;
constexpr double kSpeed = 9;  // northwards
constexpr double kGravity = 9.81;

}  // namespace

Course::Course(uint32_t seed) : seed_(seed) {
  Dice dice(seed, 0xC0FFEE);
  const auto wave = [&](float amplitude, float length) {
    return Wave{amplitude * dice.between(0.85F, 1.1F), kTurn / (length * dice.between(0.9F, 1.2F)),
                dice.between(0, kTurn)};
  };
  waves_ = {wave(22, 410), wave(11, 135), wave(3.2F, 62)};
}

double Course::east_at(double north, int derivative) const {
  double sum = 0;
  for (const Wave& wave : waves_) {
    sum += wave.amplitude * std::pow(wave.rate, derivative) *
           std::sin(wave.rate * north + wave.phase + derivative * std::numbers::pi / 2);
  }
  return sum;
}

float Course::heading_at(double north) const {
  return static_cast<float>(std::atan(east_at(north, 1)));
}

float Course::altitude_at(double north) const {
  const double leg = std::floor(north / kLeg);
  const float climb = Dice(~seed_, static_cast<int64_t>(leg)).between(0.4F, 3.2F);
  const auto along = static_cast<float>(north / kLeg - leg);
  return kGateCentre + climb * (1 - std::cos(along * kTurn)) / 2;
}

Camera Course::camera_at(double seconds) const {
  const double north = kLeg * 0.45 + seconds * kSpeed;
  // A pilot looks into the turn, and banks so that the thrust supplies its force.
  const float yaw = heading_at(north + 3);
  const double sideways = kSpeed * kSpeed * east_at(north + 1, 2) * std::cos(yaw);
  const auto roll =
      static_cast<float>(std::atan(sideways / kGravity) + 0.012 * std::sin(seconds * 5.3));
  const float altitude = altitude_at(north);
  const float pitch = (altitude_at(north + 4) - altitude) * 0.05F - 0.05F - altitude * 0.03F +
                      static_cast<float>(0.006 * std::sin(seconds * 3.7));

  const Vector ahead = bearing(yaw), level_right = bearing(yaw + kTurn / 4);
  const Vector level_up = kUp * std::cos(pitch) - ahead * std::sin(pitch);
  return {.east = east_at(north),
          .north = north,
          .altitude = altitude,
          .right = level_right * std::cos(roll) - level_up * std::sin(roll),
          .up = level_up * std::cos(roll) + level_right * std::sin(roll),
          .forward = ahead * std::cos(pitch) + kUp * std::sin(pitch)};
}

void Course::find_props(const Camera& camera, std::vector<Prop>& props) const {
  props.clear();
  const auto first = static_cast<int64_t>(std::floor(camera.north / kLeg)) - 2;
  const auto last = static_cast<int64_t>(std::floor((camera.north + kSight) / kLeg));
  for (int64_t leg = first; leg <= last; ++leg) add_leg(leg, camera, props);
}

void Course::add_leg(int64_t leg, const Camera& camera, std::vector<Prop>& props) const {
  Dice dice(seed_, static_cast<uint32_t>(leg));
  // `along` is a range of fractions of the leg, and `aside` one of metres east of the line.
  struct Range {
    float from, to;
  };
  const auto add = [&](Kind kind, Range along, Range aside, float side) {
    const double north = (static_cast<double>(leg) + dice.between(along.from, along.to)) * kLeg;
    const float heading = heading_at(north);
    const double east =
        east_at(north) + side * dice.between(aside.from, aside.to) / std::cos(heading);
    props.push_back(
        {kind,
         {static_cast<float>(east - camera.east), 0, static_cast<float>(north - camera.north)},
         heading,
         dice.between(0.88F, 1.15F),
         Dice(dice.roll(), 0)});
  };

  add(Kind::kGate, {0, 0}, {0, 0}, 0);
  const float side = dice.sign();
  if (dice.chance(0.85F)) add(Kind::kPad, {0.55F, 0.85F}, {0.8F, 4.5F}, side);
  if (dice.chance(0.8F)) add(Kind::kCone, {0.12F, 0.25F}, {1.5F, 4}, side);
  for (const float along : {0.2F, 0.5F, 0.8F})
    if (dice.chance(0.75F)) add(Kind::kCone, {along, along + 0.12F}, {2, 5}, -side);

  if (dice.chance(0.6F)) add(Kind::kFlag, {0, 1}, {7.5F, 9}, dice.sign());
  if (dice.chance(0.3F)) add(Kind::kTent, {0, 1}, {12, 15}, side);
  for (const float along : {0.1F, 0.6F})
    if (dice.chance(0.4F)) add(Kind::kBale, {along, along + 0.3F}, {7, 14}, -side);
  for (int tree = 0; tree < 16; ++tree) {
    const Kind kind = dice.chance(0.6F) ? Kind::kTree : Kind::kPine;
    add(kind, {0, 1}, tree < 4 ? Range{18, 35} : Range{35, 130}, dice.sign());
  }
}

}  // namespace tpu::vision::demo
