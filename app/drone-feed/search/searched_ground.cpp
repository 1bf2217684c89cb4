#include "app/drone-feed/search/searched_ground.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "plugins/vision/draw/category.h"
#include "plugins/vision/ground/lookout.h"
#include "plugins/vision/text.h"

namespace tpu::feed {
namespace {

using vision::Location;
using vision::Spot;

/// Of the frame. Across this, a lens hardly bends a line.
constexpr float kLargestPiece = 0.26F;
constexpr int kHalvings = 3;
/// On a plane, one over the range changes evenly across a small piece.
constexpr double kMostUnevenness = 0.12;

Spot halfway(Spot a, Spot b) { return {(a.x + b.x) / 2, (a.y + b.y) / 2}; }

struct Surveyor {
  struct Point {
    Spot spot;
    std::optional<Location> ground;  // if it is near enough
  };

  Point point_at(Spot spot) const {
    const auto ground = view.locate(spot);
    if (!ground || !could_find_person(view, *ground, width)) return {spot};
    return {spot, ground};
  }

  /// The last ground that is near enough, on the way from one point to the other.
  Point limit(Point near, Point far) const {
    for (int i = 0; i < kHalvings; ++i) {
      const Point middle = point_at(halfway(near.spot, far.spot));
      (middle.ground ? near : far) = middle;
    }
    return near;
  }

  /// Empty if the piece is all too far away, or if a hill may hide some of it.
  std::vector<vision::Place> outline(const std::array<Point, 4>& corners) const {
    std::vector<vision::Place> places;
    Spot sum;
    double nearness = 0;
    const auto take = [&](const Point& point) {
      places.push_back(point.ground.value_or(Location{}).place);
      sum = {sum.x + point.spot.x, sum.y + point.spot.y};
      nearness += 1 / point.ground.value_or(Location{}).range;
    };
    const Point* from = &corners.back();
    for (const Point& to : corners) {
      if (from->ground && !to.ground) take(limit(*from, to));
      if (!from->ground && to.ground) take(limit(to, *from));
      if (to.ground) take(to);
      from = &to;
    }
    if (places.empty()) return places;
    const auto count = static_cast<double>(places.size());
    const Point middle = point_at({sum.x / count, sum.y / count});
    if (!middle.ground || std::abs(middle.ground->range * nearness / count - 1) > kMostUnevenness)
      places.clear();
    return places;
  }

  const vision::GroundView& view;
  double width;
};

}  // namespace

std::vector<Strip> searched_ground(const vision::GroundView& view, const vision::Shown& shown) {
  const Surveyor surveyor{view, shown.width};
  const vision::Box& area = shown.area;
  const int columns = static_cast<int>(std::ceil(area.width() / kLargestPiece));
  const int rows = static_cast<int>(std::ceil(area.height() / kLargestPiece));
  if (columns < 1 || rows < 1) return {};
  std::vector<Strip> strips;
  std::vector<Surveyor::Point> below, line;
  for (int row = 0; row <= rows; ++row, below = std::exchange(line, {})) {
    for (int column = 0; column <= columns; ++column) {
      line.push_back(surveyor.point_at(
          {area.left + area.width() * column / columns, area.bottom - area.height() * row / rows}));
      if (row == 0 || column == 0) continue;
      const std::vector<Strip> piece = strips_within(
          surveyor.outline({below[column - 1], below[column], line[column], line[column - 1]}));
      strips.insert(strips.end(), piece.begin(), piece.end());
    }
  }
  return strips;
}

// Every detector in the catalogue has people as its first class.
bool includes_people(std::string_view classes) {
  const auto names = vision::split(classes, ",");
  return names.empty() || std::ranges::any_of(names, [](std::string_view name) {
           return name == "0" || vision::category_of(name) == vision::Category::kPerson;
         });
}

}  // namespace tpu::feed
