#include "plugins/vision/ground/ground_view.h"

#include <algorithm>
#include <cmath>

namespace tpu::vision {
namespace {

/// At a smaller angle to the ground, each degree of tilt moves a place by over a tenth of its
/// range.
constexpr double kLeastDip = 10 * kDegree;
/// A slope that is seen more nearly edge-on soon ends, so the error stops growing.
constexpr double kLeastIncidence = 5 * kDegree;
constexpr double kDeviationsForNineInTen = 1.645;
constexpr double kLeastHeight = 1;
constexpr double kBestUncorrectedPlace = 0.25;  // metres

/// The covariance of a place, summed over independent causes.
class Scatter {
 public:
  /// `effect` is what one unit of the cause moves the place by.
  void add(Step effect, double deviation) {
    const double north = effect.north * deviation, east = effect.east * deviation;
    north_ += north * north;
    east_ += east * east;
    shared_ += north * east;
  }

  void add_each_way(double deviation) {
    add({1, 0}, deviation);
    add({0, 1}, deviation);
  }

  /// Of the circle that holds 90 %: from 1.645 deviations for a line to 2.146 for a round scatter.
  /// The curve between them is within 1 % of the exact one.
  double radius() const {
    const double mean = (north_ + east_) / 2, spread = Step{(north_ - east_) / 2, shared_}.length();
    if (mean == 0) return 0;
    const double roundness = std::max(mean - spread, 0.0) / (mean + spread);
    return std::sqrt(mean + spread) *
           (kDeviationsForNineInTen + roundness * (0.26 + 0.241 * std::sqrt(roundness)));
  }

 private:
  double north_ = 0, east_ = 0, shared_ = 0;
};

/// How the place at which a ray meets the ground follows the ray's errors.
class Landing {
 public:
  Landing(const Direction& ray, const Relief::Hit& hit)
      : ray_(ray), hit_(hit), facing_(std::max(dot(hit.normal, ray), std::sin(kLeastIncidence))) {}

  /// For a ray that is shifted by so many metres.
  Step shifted(const Direction& by) const {
    const double shortening = dot(hit_.normal, by) / facing_;
    return {by.forward - ray_.forward * shortening, by.right - ray_.right * shortening};
  }

  /// For one that is turned about an axis, by as many degrees as that is long.
  Step turned(const Direction& axis) const {
    const double scale = hit_.range * kDegree;
    return shifted({(axis.right * ray_.down - axis.down * ray_.right) * scale,
                    (axis.down * ray_.forward - axis.forward * ray_.down) * scale,
                    (axis.forward * ray_.right - axis.right * ray_.forward) * scale});
  }

  double range_per_metre_of_height() const { return hit_.normal.down / facing_; }
  double incidence() const { return std::asin(std::min(facing_, 1.0)) / kDegree; }

 private:
  Direction ray_;
  Relief::Hit hit_;
  double facing_;
};

Scatter unbiased_scatter(const Viewpoint& from, const Uncertainty& uncertainty,
                         const Landing& landing) {
  Scatter scatter;
  scatter.add(landing.shifted({1, 0, 0}), uncertainty.place_metres);
  scatter.add(landing.shifted({0, 1, 0}), uncertainty.place_metres);
  scatter.add(landing.shifted({0, 0, 1}), uncertainty.height_metres);
  scatter.add(landing.turned({1, 0, 0}), uncertainty.tilt_degrees);
  scatter.add(landing.turned({0, 1, 0}), uncertainty.tilt_degrees);
  scatter.add(landing.turned({0, 0, 1}), uncertainty.heading_degrees);
  const Step travel = landing.shifted(from.velocity), sweep = landing.turned(from.spin);
  scatter.add({travel.north + sweep.north, travel.east + sweep.east}, uncertainty.time_seconds);
  return scatter;
}

/// How far off a ray lands that is so many radians higher or lower. One that clears a crest, or
/// just fails to, lands much further off than the slope around it suggests.
double leap(const Relief& relief, const Direction& ray, double range, double angle) {
  const double level = std::hypot(ray.forward, ray.right), dip = std::atan2(ray.down, level);
  if (dip > 60 * kDegree) return 0;  // no ridge is that steep
  double furthest = 0;
  for (const double other : {dip - angle, dip + angle}) {
    const double outward = std::cos(other), scale = outward / level;
    if (const auto hit = relief.trace({ray.forward * scale, ray.right * scale, std::sin(other)}))
      furthest = std::max(furthest, std::abs(hit->range * outward - range * level));
  }
  return furthest;
}

/// A hillside may face a ray that is level, or even rises.
std::optional<Relief::Hit> steep_hit(const Relief& relief, const Direction& ray) {
  const std::optional<Relief::Hit> hit = relief.trace(ray);
  if (hit && std::max(ray.down, dot(hit->normal, ray)) >= std::sin(kLeastDip)) return hit;
  return std::nullopt;
}

}  // namespace

OrReason<Location> GroundView::locate(Spot spot) const {
  using Answer = OrReason<Location>;
  if (!(viewpoint.height >= kLeastHeight)) {
    return Answer(ground.error > 0 ? "the aircraft is not above the terrain's height"
                                   : "the aircraft is not above its take-off point");
  }
  const std::optional<Direction> in_camera = lens.ray(spot, aspect);
  if (!in_camera) return Answer("the calibration does not cover that part of the picture");
  const Direction ray = viewpoint.rotation * *in_camera;
  const Relief around = relief();
  const std::optional<Relief::Hit> hit = steep_hit(around, ray);
  if (!hit) return Answer("too near the horizon");
  const Landing landing(ray, *hit);
  Scatter scatter = unbiased_scatter(viewpoint, uncertainty, landing);
  const double spread = scatter.radius();
  scatter.add(landing.shifted({0, 0, 1}), hit->doubt);
  scatter.add_each_way(uncertainty.bias_metres *
                       std::min(1.0, uncertainty.place_metres / kBestUncorrectedPlace));
  const double height_doubt = std::hypot(uncertainty.height_metres, hit->doubt);
  double radius = scatter.radius();
  if (ground.terrain) {
    const double lift = height_doubt * std::hypot(ray.forward, ray.right);
    const double angle =
        std::hypot(uncertainty.tilt_degrees * kDegree, std::atan2(lift, hit->range));
    radius = std::max(radius, leap(around, ray, hit->range, kDeviationsForNineInTen * angle));
  }
  return Location{
      .place = moved(viewpoint.place, {ray.forward * hit->range, ray.right * hit->range}),
      .radius = radius,
      .range = hit->range,
      .spread = spread,
      .range_doubt = height_doubt * landing.range_per_metre_of_height(),
      .incidence = landing.incidence()};
}

std::vector<Place> GroundView::footprint() const {
  constexpr Spot kBorder[] = {{0, 0}, {0.5, 0}, {1, 0}, {1, 0.5},
                              {1, 1}, {0.5, 1}, {0, 1}, {0, 0.5}};
  if (!(viewpoint.height >= kLeastHeight)) return {};
  const Relief around = relief();
  std::vector<Place> outline;
  bool sees_ground = false;
  for (const Spot spot : kBorder) {
    const std::optional<Direction> in_camera = lens.ray(spot, aspect);
    if (!in_camera) continue;
    Direction ray = viewpoint.rotation * *in_camera;
    std::optional<Relief::Hit> hit = steep_hit(around, ray);
    sees_ground |= hit.has_value();
    if (!hit) {
      const double scale = std::cos(kLeastDip) / (std::hypot(ray.forward, ray.right) + 1e-9);
      ray = {ray.forward * scale, ray.right * scale, std::sin(kLeastDip)};
      hit = around.trace(ray);
    }
    const double range = hit ? hit->range : kTerrainReach;
    outline.push_back(moved(viewpoint.place, {ray.forward * range, ray.right * range}));
  }
  if (!sees_ground || outline.size() < 3) outline.clear();
  return outline;
}

}  // namespace tpu::vision
