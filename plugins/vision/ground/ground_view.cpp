#include "plugins/vision/ground/ground_view.h"

#include <algorithm>
#include <cmath>

namespace tpu::vision {
namespace {

/// Nearer to the horizon than this, each degree of tilt moves a place by over a tenth of its range.
constexpr double kLeastDip = 10 * kDegree;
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
    return std::sqrt(mean + spread) * (1.645 + roundness * (0.26 + 0.241 * std::sqrt(roundness)));
  }

 private:
  double north_ = 0, east_ = 0, shared_ = 0;
};

/// `slope` is the step over the ground for each metre of height.
Scatter unbiased_scatter(const Viewpoint& from, const Uncertainty& uncertainty, Step slope) {
  const auto [north, east] = slope;
  const auto turned_about = [&from, &slope](Direction axis) {
    const double scale = from.height * kDegree;
    const double sink = axis.forward * slope.east - axis.right * slope.north;
    return Step{(axis.right - axis.down * slope.east - slope.north * sink) * scale,
                (axis.down * slope.north - axis.forward - slope.east * sink) * scale};
  };
  Scatter scatter;
  scatter.add_each_way(uncertainty.place_metres);
  scatter.add(slope, uncertainty.height_metres);
  scatter.add(turned_about({1, 0, 0}), uncertainty.tilt_degrees);
  scatter.add(turned_about({0, 1, 0}), uncertainty.tilt_degrees);
  scatter.add(turned_about({0, 0, 1}), uncertainty.heading_degrees);
  const Step sweep = turned_about(from.spin);
  scatter.add({from.velocity.forward - from.velocity.down * north + sweep.north,
               from.velocity.right - from.velocity.down * east + sweep.east},
              uncertainty.time_seconds);
  return scatter;
}

}  // namespace

OrReason<Location> GroundView::locate(Spot spot) const {
  using Answer = OrReason<Location>;
  const double height = viewpoint.height;
  if (!(height >= kLeastHeight)) return Answer("the aircraft is not above its take-off point");
  const std::optional<Direction> in_camera = lens.ray(spot, aspect);
  if (!in_camera) return Answer("the calibration does not cover that part of the picture");
  const Direction ray = viewpoint.rotation * *in_camera;
  if (!(ray.down >= std::sin(kLeastDip))) return Answer("too near the horizon");
  const Step slope{ray.forward / ray.down, ray.right / ray.down};
  Scatter scatter = unbiased_scatter(viewpoint, uncertainty, slope);
  const double spread = scatter.radius();
  scatter.add_each_way(uncertainty.bias_metres *
                       std::min(1.0, uncertainty.place_metres / kBestUncorrectedPlace));
  return Location{.place = moved(viewpoint.place, {slope.north * height, slope.east * height}),
                  .radius = scatter.radius(),
                  .range = height / ray.down,
                  .spread = spread};
}

std::vector<Place> GroundView::footprint() const {
  constexpr Spot kBorder[] = {{0, 0}, {0.5, 0}, {1, 0}, {1, 0.5},
                              {1, 1}, {0.5, 1}, {0, 1}, {0, 0.5}};
  std::vector<Place> outline;
  bool sees_ground = false;
  for (const Spot spot : kBorder) {
    const std::optional<Direction> in_camera = lens.ray(spot, aspect);
    if (!in_camera) continue;
    const Direction ray = viewpoint.rotation * *in_camera;
    const double least_down = std::hypot(ray.forward, ray.right) * std::tan(kLeastDip);
    sees_ground |= ray.down > least_down;
    const double range = viewpoint.height / std::fmax(ray.down, least_down + 1e-9);
    outline.push_back(moved(viewpoint.place, {ray.forward * range, ray.right * range}));
  }
  if (!sees_ground || outline.size() < 3 || viewpoint.height < kLeastHeight) outline.clear();
  return outline;
}

}  // namespace tpu::vision
