#include "app/drone-feed/search/footing.h"

#include <algorithm>
#include <cmath>

#include "plugins/vision/draw/category.h"

namespace tpu::feed {
namespace {

constexpr float kEdge = 0.01F;  // of the frame; a detector's box stops a little short of it
/// A vehicle is up to three times as long as it is wide. A box that seems to reach much further
/// over the ground than that is of something upright.
constexpr double kLongestFlat = 3, kShortestUpright = 6;
/// From more steeply above than this, an object's height hardly moves the middle of its box.
constexpr double kSteepDegrees = 50, kShallowDegrees = 30;
/// How deep an upright object is taken to be, at most: between a fence and a car.
constexpr double kUsualDepth = 1.5;
constexpr double kPointingDegrees = 2;  // by which the attitude's error changes within a minute
/// By which an object may seem larger or smaller than it can be. Boxes are loose, and the ground
/// may lie much nearer or further than it is thought to. To drop a real person is far the
/// worse mistake.
constexpr double kSeemsLarger = 3, kSeemsSmaller = 4;

double ramp(double value, double from, double to) {
  return std::clamp((value - from) / (to - from), 0.0, 1.0);
}

double apart(const vision::Location& a, const vision::Location& b) {
  return step_between(a.place, b.place).length();
}

/// In radians. The first has a length of 1.
double angle_between(vision::Direction a, vision::Direction b) {
  return std::acos(std::clamp(dot(a, b) / std::hypot(b.forward, b.right, b.down), -1.0, 1.0));
}

}  // namespace

bool Sightline::passes(vision::Place place) const {
  const vision::Step step = step_between(from, place);
  const double depth = vision::Relief(ground, from, height).depth_at(step);
  return angle_between(direction, {step.north, step.east, depth}) <
         spread + kPointingDegrees * vision::kDegree;
}

std::optional<Sightline> find_sightline(const vision::GroundView& view, const vision::Box& box) {
  const auto middle =
      view.lens.ray({(box.left + box.right) / 2, (box.top + box.bottom) / 2}, view.aspect);
  const auto corner = view.lens.ray({box.left, box.bottom}, view.aspect);
  if (!middle || !corner) return std::nullopt;
  const vision::Viewpoint& from = view.viewpoint;
  return Sightline{from.place, from.height, from.rotation * *middle,
                   angle_between(*middle, *corner), view.ground};
}

bool touches_edge(const vision::Box& box) {
  return std::min({box.left, box.top, 1 - box.right, 1 - box.bottom}) < kEdge;
}

bool has_credible_size(const vision::GroundView& view, const vision::Object& object,
                       const Footing& footing) {
  const std::optional<vision::Sizes> usual = vision::usual_sizes(object.label);
  if (!usual) return true;
  const auto angle = [&](vision::Spot from, vision::Spot to) {
    const auto first = view.lens.ray(from, view.aspect), second = view.lens.ray(to, view.aspect);
    return first && second ? angle_between(*first, *second) : 0;
  };
  const vision::Box& box = object.box;
  const double x = (box.left + box.right) / 2, y = (box.top + box.bottom) / 2;
  const double size = footing.location.range * std::max(angle({box.left, y}, {box.right, y}),
                                                        angle({x, box.top}, {x, box.bottom}));
  const double doubt = 2 * footing.location.range_doubt / footing.location.range;
  return size * (1 - doubt) < kSeemsLarger * usual->most &&
         (!footing.whole || size * (1 + doubt) > usual->least / kSeemsSmaller);
}

vision::OrReason<Footing> find_footing(const vision::GroundView& view, const vision::Box& box) {
  const double x = (box.left + box.right) / 2, y = (box.top + box.bottom) / 2;
  // The middles of opposite sides are two apart. The camera may be rolled, so any may be the foot.
  const vision::Spot spots[] = {{x, box.bottom}, {box.left, y}, {x, box.top}, {box.right, y}};
  const vision::OrReason<vision::Location> sides[] = {view.locate(spots[0]), view.locate(spots[1]),
                                                      view.locate(spots[2]), view.locate(spots[3])};
  const auto range = [&](int side) { return sides[side % 4] ? sides[side % 4]->range : 1e9; };
  const vision::Direction down = view.viewpoint.rotation.inverse() * vision::Direction{0, 0, 1};
  const int across = std::abs(down.right) > std::abs(down.down) + 0.1 ? 1 : 0;
  const int foot = range(across) <= range(across + 2) ? across : across + 2;
  if (!sides[foot]) return vision::OrReason<Footing>(sides[foot].reason);
  const vision::Location& near = *sides[foot];

  // The corners beside the foot are on the ground, even when the rest is above the horizon.
  const auto first = view.locate(across ? vision::Spot{spots[foot].x, box.top}
                                        : vision::Spot{box.left, spots[foot].y});
  const auto second = view.locate(across ? vision::Spot{spots[foot].x, box.bottom}
                                         : vision::Spot{box.right, spots[foot].y});
  if (!first && !second) return vision::OrReason<Footing>(first.reason);
  const double width = std::max(0.05, 2 * std::min(first ? apart(*first, near) : HUGE_VAL,
                                                   second ? apart(*second, near) : HUGE_VAL));

  const auto& far = sides[(foot + 2) % 4];
  const double depth = far ? apart(near, *far) : width;
  const double upright = far ? ramp(depth / width, kLongestFlat, kShortestUpright) *
                                   ramp(near.incidence, kSteepDegrees, kShallowDegrees)
                             : 1;
  const double covered = std::lerp(depth, std::min(width, kUsualDepth), upright);
  const vision::Step away =
      far ? step_between(near.place, far->place) : step_between(view.viewpoint.place, near.place);
  const double share = covered / 2 / std::max(away.length(), 0.01);

  vision::Location location = near;
  location.place = moved(near.place, {away.north * share, away.east * share});
  for (double vision::Location::*error : {&vision::Location::radius, &vision::Location::spread}) {
    if (far) location.*error = std::lerp(near.*error, (*far).*error, share);
    location.*error = std::hypot(location.*error, upright * width / 2);
  }
  return Footing{location, std::max(width, covered), std::min(width, covered), !touches_edge(box)};
}

}  // namespace tpu::feed
