#include "plugins/vision/ground/lookout.h"

#include <algorithm>
#include <cmath>

namespace tpu::vision {
namespace {

/// In the pixels of a tile: below the first nothing is found, and below the second few people are.
/// The third is what the pilot is advised to fly for.
constexpr double kLeastPixels = 10, kFewPixels = 20, kUsefulPixels = 30;
/// The attitude may be this far out, as the sine of the angle.
constexpr double kAttitudeSlack = 2 * kDegree;

/// The least by which a ray sinks for each metre, if it meets terrain that is ahead of the camera
/// and within that range. It is negative for a hill that rises above the camera.
double least_sink_to_terrain(const GroundView& view, double range) {
  constexpr int kHeadingsEachSide = 4, kRings = 8;
  const Relief relief = view.relief();
  const Direction axis = view.viewpoint.rotation * Direction{1, 0, 0};
  const double ahead = std::atan2(axis.right, axis.forward);
  double least = 1;
  for (int turn = -kHeadingsEachSide; turn <= kHeadingsEachSide; ++turn) {
    const double heading = ahead + turn * 90 * kDegree / kHeadingsEachSide;
    const Step unit{std::cos(heading), std::sin(heading)};
    for (int ring = 1; ring <= kRings; ++ring) {
      const double away = range * ring / kRings;
      const double depth = relief.depth_at({unit.north * away, unit.east * away});
      least = std::min(least, depth / std::hypot(away, depth));
    }
  }
  return least;
}

}  // namespace

bool could_find_person(const GroundView& view, const Location& where, double width) {
  constexpr double kShoulderMetres = 0.6;
  const double per_metre = view.lens.focal_x * width / where.range;
  if (kPersonMetres * per_metre < kFewPixels) return false;
  // From straight above, one who stands is only a head and shoulders.
  const double side_on =
      std::min(1.0, step_between(view.viewpoint.place, where.place).length() / where.range);
  const double from_above = std::sqrt(1 - side_on * side_on);
  return (kPersonMetres * side_on + kShoulderMetres * from_above) * per_metre >= kLeastPixels;
}

void Lookout::trace_rays(const GroundView& view) {
  lens_ = view.lens;
  aspect_ = view.aspect;
  for (int row = 0; row < kCorners; ++row) {
    for (int column = 0; column < kCorners; ++column) {
      rays_[row * kCorners + column] =
          lens_.ray({1.0 * column / Cells::kSide, 1.0 * row / Cells::kSide}, aspect_);
    }
  }
}

Prospect Lookout::prospect(const GroundView& view, int width, double largest_metres) {
  if (view.lens != lens_ || view.aspect != aspect_) trace_rays(view);
  const Viewpoint& from = view.viewpoint;
  const Rotation to_camera = from.rotation.inverse();
  const double course = std::atan2(from.velocity.right, from.velocity.forward);
  const Direction down = to_camera * Direction{0, 0, 1};
  const Direction ahead = to_camera * Direction{std::cos(course), std::sin(course), 0};
  // A ray that sinks by less than this for each metre of its length shows a thing smaller.
  const double focal = lens_.focal_x * width;
  const auto least_sink = [&](double metres, double pixels) {
    return from.height * pixels / (metres * focal);
  };

  std::array<double, std::tuple_size_v<decltype(rays_)>> sinks{};
  const double for_people = least_sink(kPersonMetres, kFewPixels);
  double steepest = 0, first = INFINITY, last = -INFINITY;
  for (size_t i = 0; i < rays_.size(); ++i) {
    const std::optional<Direction>& ray = rays_[i];
    sinks[i] = ray ? dot(*ray, down) : 1;  // where the lens is not known, anything may be
    if (!ray) continue;
    steepest = std::max(steepest, sinks[i]);
    if (from.height <= 0 || sinks[i] < for_people) continue;
    const double along = from.height * dot(*ray, ahead) / sinks[i];
    first = std::min(first, along);
    last = std::max(last, along);
  }

  Prospect prospect{.useful_height = steepest * kPersonMetres * focal / kUsefulPixels};
  if (first <= last) prospect.passage_metres = last - first;
  // If all the ground is too far away, it is still the best that there is to look at.
  const double for_anything =
      view.ground.terrain
          ? least_sink_to_terrain(view,
                                  std::min(largest_metres * focal / kLeastPixels, kTerrainReach))
          : least_sink(largest_metres, kLeastPixels);
  const double limit =
      (for_anything < steepest ? for_anything : std::min(for_anything, 0.0)) - kAttitudeSlack;
  for (int row = 0; row < Cells::kSide; ++row) {
    for (int column = 0; column < Cells::kSide; ++column) {
      const double* top = &sinks[row * kCorners + column];
      if (std::max({top[0], top[1], top[kCorners], top[kCorners + 1]}) < limit)
        prospect.skipped.add(column, row);
    }
  }
  return prospect;
}

}  // namespace tpu::vision
