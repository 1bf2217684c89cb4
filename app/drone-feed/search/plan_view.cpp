#include "app/drone-feed/search/plan_view.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/wording.h"

namespace tpu::feed {
namespace {

// In the drawing's own units.
constexpr double kSide = 640, kMargin = 50;
constexpr double kSmallestSpan = 40;  // metres

/// Fits places into the drawing.
class Projection {
 public:
  explicit Projection(const std::vector<Place>& places) : centre_(places.front()) {
    vision::Step least, most;
    for (const Place& place : places) {
      const auto [north, east] = step_between(centre_, place);
      least = {std::min(least.north, north), std::min(least.east, east)};
      most = {std::max(most.north, north), std::max(most.east, east)};
    }
    centre_ = moved(centre_, {(least.north + most.north) / 2, (least.east + most.east) / 2});
    scale_ = (kSide - 2 * kMargin) /
             std::max({most.north - least.north, most.east - least.east, kSmallestSpan});
  }

  double scale() const { return scale_; }
  std::string point(Place place) const {
    const auto [north, east] = step_between(centre_, place);
    return with_decimals(kSide / 2 + east * scale_, 1) + ',' +
           with_decimals(kSide / 2 - north * scale_, 1) + ' ';
  }

 private:
  Place centre_;
  double scale_;
};

void draw_flight(std::ostream& svg, const Projection& projection,
                 const std::vector<PathPoint>& path) {
  if (path.empty()) return;
  svg << "<g class=covered>";
  for (const PathPoint& point : path) {
    if (point.in_view.empty()) continue;
    svg << "<polygon points=\"";
    for (const Place& corner : point.in_view) svg << projection.point(corner);
    svg << "\"/>\n";
  }
  svg << "</g><polyline class=path points=\"";
  for (const PathPoint& point : path) svg << projection.point(point.place);
  svg << "\"/>\n<g class=start transform=\"translate(" << projection.point(path.front().place)
      << ")\"><circle r=\"6\"/><text y=22>Start</text></g>\n";
}

void draw_north_and_scale(std::ostream& svg, const Projection& projection) {
  const double most = kSide / 4 / projection.scale();
  const double power = std::pow(10, std::floor(std::log10(most)));
  const double metres = power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1);
  svg << "<g class=key><path d=\"M20," << kSide - 26 << "v8h" << metres * projection.scale()
      << "v-8M28,62v-30m-7,9l7,-9l7,9\"/><text x=28 y=" << kSide - 26 << '>'
      << with_decimals(metres, 0) << " m</text><text x=22 y=25>N</text></g>";
}

}  // namespace

std::string draw_plan_view(const RunRecord& run) {
  std::vector<const Sighting*> placed = shown_sightings(run);
  std::erase_if(placed, [](const Sighting* sighting) { return !sighting->place; });
  std::vector<Place> places;
  places.reserve(run.path.size() + placed.size());
  for (const PathPoint& point : run.path) places.push_back(point.place);
  for (const Sighting* sighting : placed) places.push_back(*sighting->place);
  if (places.empty()) return "";

  const Projection projection(places);
  std::ostringstream svg;
  svg << "<svg viewBox=\"0 0 " << kSide << ' ' << kSide
      << R"(" role=group aria-label="The flight and its sightings from above">)";
  draw_flight(svg, projection, run.path);
  for (const Sighting* sighting : placed) {
    svg << "<g class=sighting transform=\"translate(" << projection.point(*sighting->place)
        << ")\"><circle class=error r=\"" << with_decimals(sighting->radius * projection.scale(), 1)
        << "\"/><a href=\"#s" << sighting->id << "\"><title>" << markup(title_of(*sighting))
        << "</title><circle r=\"5\"/><text x=8 y=-4>" << sighting->id << "</text></a></g>\n";
  }
  draw_north_and_scale(svg, projection);
  svg << "</svg>";
  return svg.str();
}

}  // namespace tpu::feed
