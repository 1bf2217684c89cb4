#include "plugins/vision/ground/relief.h"

#include <algorithm>
#include <cmath>

namespace tpu::vision {
namespace {

Step along(const Direction& ray, double range) { return {ray.forward * range, ray.right * range}; }

}  // namespace

Relief::Relief(const Ground& ground, Place camera, double height)
    : ground_(ground), camera_(camera), height_(height) {
  if (!ground.terrain) return;
  degree_ = step_between(camera, {camera.latitude + 1, camera.longitude + 1});
  altitude_ = height + sample({}).value_or(Terrain::Sample{}).height;
}

std::optional<Terrain::Sample> Relief::sample(Step step) const {
  if (!ground_.terrain) return std::nullopt;
  return ground_.terrain->at({camera_.latitude + step.north / degree_.north,
                              camera_.longitude + step.east / degree_.east});
}

double Relief::depth_at(Step step) const {
  const std::optional<Terrain::Sample> there = sample(step);
  return there ? altitude_ - there->height : height_;
}

std::optional<Relief::Hit> Relief::trace(const Direction& ray) const {
  if (ground_.terrain) return march(ray);
  if (!(ray.down > 0)) return std::nullopt;
  Hit hit{.range = height_ / ray.down, .doubt = ground_.error};
  if (ground_.known_at) {
    const Step known = step_between(camera_, *ground_.known_at), found = along(ray, hit.range);
    const double away = Step{found.north - known.north, found.east - known.east}.length();
    hit.doubt = std::hypot(hit.doubt, ground_.slope * away);
  }
  return hit;
}

// Each stride is too short to pass through a ridge. Beyond the tiles, the ground goes on level.
std::optional<Relief::Hit> Relief::march(const Direction& ray) const {
  constexpr double kSteepestFace = 2, kShortestStride = 0.5, kPrecision = 0.01;
  const double level = along(ray, 1).length();
  const double closing = std::max(ray.down, 0.0) + kSteepestFace * level;
  const double reach = kTerrainReach / std::max(level, 0.2);
  double known_range = 0, known_depth = height_;
  const auto clearance = [&](double range) {
    const std::optional<Terrain::Sample> there = sample(along(ray, range));
    const double depth = there ? altitude_ - there->height : known_depth;
    if (there && depth > ray.down * range) {
      known_range = range;
      known_depth = depth;
    }
    return depth - ray.down * range;
  };
  double above = 0, below = 0, room = height_;
  while (room > 0) {
    if (below >= reach) return std::nullopt;
    above = below;
    below = std::min(reach, below + std::max(room / closing, kShortestStride));
    room = clearance(below);
  }
  while (below - above > kPrecision) {
    const double middle = (above + below) / 2;
    (clearance(middle) > 0 ? above : below) = middle;
  }
  const double range = (above + below) / 2;
  const std::optional<Terrain::Sample> there = sample(along(ray, range));
  const double gap = there ? there->gap : (range - known_range) * level;
  return Hit{range, there ? normal_at(along(ray, range)) : Direction{0, 0, 1},
             std::hypot(ground_.error, kSteepSlope * gap)};
}

Direction Relief::normal_at(Step step) const {
  constexpr double kHalfSpan = 10;
  const auto rise = [&](double north, double east) {
    const auto ahead = sample({step.north + north, step.east + east});
    const auto behind = sample({step.north - north, step.east - east});
    return ahead && behind ? (ahead->height - behind->height) / (2 * kHalfSpan) : 0;
  };
  const double north = rise(kHalfSpan, 0), east = rise(0, kHalfSpan);
  const double length = std::hypot(north, east, 1.0);
  return {north / length, east / length, 1 / length};
}

}  // namespace tpu::vision
