#include "app/drone-feed/search/plan_view.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "app/common/json.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/wording.h"

namespace tpu::feed {
namespace {

// In the drawing's own units.
constexpr double kSide = 640, kMargin = 50;
constexpr double kSmallestSpan = 40;  // metres

std::string text_of(PlanView::Spot spot) {
  return with_decimals(spot[0], 1) + ',' + with_decimals(spot[1], 1) + ' ';
}

void draw_north_and_scale(std::ostream& svg, double scale) {
  const double most = kSide / 4 / scale;
  const double power = std::pow(10, std::floor(std::log10(most)));
  const double metres = power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1);
  svg << "<g class=key><path d=\"M20," << kSide - 26 << "v8h" << metres * scale
      << "v-8M28,62v-30m-7,9l7,-9l7,9\"/><text x=28 y=" << kSide - 26 << '>'
      << with_decimals(metres, 0) << " m</text><text x=22 y=25>N</text></g>";
}

}  // namespace

PlanView::Spot PlanView::spot(Place place) const {
  const auto [north, east] = step_between(origin, place);
  return {rounded(east, 1), rounded(-north, 1)};
}

std::string PlanView::covered(std::span<const PathPoint> path) const {
  std::string data;
  for (const PathPoint& point : path) {
    std::vector<Spot> corners(point.in_view.size());
    std::ranges::transform(point.in_view, corners.begin(), [this](Place one) { return spot(one); });
    // Outlines that wind opposite ways would cancel where they overlap.
    double area = 0;
    for (size_t i = 0; i < corners.size(); ++i) {
      const Spot next = corners[(i + 1) % corners.size()];
      area += corners[i][0] * next[1] - next[0] * corners[i][1];
    }
    if (area < 0) std::ranges::reverse(corners);
    if (!corners.empty()) data += 'M';
    for (const Spot& corner : corners) data += text_of(corner);
  }
  return data;
}

std::string draw_plan_view(const RunRecord& run) {
  std::vector<const Sighting*> placed = shown_sightings(run);
  std::erase_if(placed, [](const Sighting* sighting) { return !sighting->place; });
  if (run.path.empty() && placed.empty()) return "";
  PlanView plan{run.path.empty() ? *placed[0]->place : run.path[0].place};
  PlanView::Spot least{}, most{};
  const auto take_in = [&](Place place) {
    const auto [x, y] = plan.spot(place);
    least = {std::min(least[0], x), std::min(least[1], y)};
    most = {std::max(most[0], x), std::max(most[1], y)};
  };
  for (const PathPoint& point : run.path) take_in(point.place);
  for (const Sighting* sighting : placed) take_in(*sighting->place);
  plan.origin = moved(plan.origin, {-(least[1] + most[1]) / 2, (least[0] + most[0]) / 2});
  const double scale =
      (kSide - 2 * kMargin) / std::max({most[0] - least[0], most[1] - least[1], kSmallestSpan});
  const auto at = [&](Place place) {
    const auto [x, y] = plan.spot(place);
    return text_of({kSide / 2 + x * scale, kSide / 2 + y * scale});
  };

  std::ostringstream svg;
  svg << "<svg viewBox=\"0 0 " << kSide << ' ' << kSide
      << R"(" role=group aria-label="The flight and its sightings from above">)";
  if (!run.path.empty()) {
    svg << "<path class=covered transform=\"translate(" << at(plan.origin) << ") scale(" << scale
        << ")\" d=\"" << plan.covered(run.path) << "\"/>\n<polyline class=path points=\"";
    for (const PathPoint& point : run.path) svg << at(point.place);
    svg << "\"/>\n<g class=start transform=\"translate(" << at(run.path[0].place)
        << ")\"><circle r=\"6\"/><text y=22>Start</text></g>\n";
  }
  for (const Sighting* sighting : placed) {
    svg << "<g class=sighting transform=\"translate(" << at(*sighting->place)
        << ")\"><circle class=error r=\"" << with_decimals(sighting->radius * scale, 1)
        << "\"/><a href=\"#s" << sighting->id << "\"><title>" << markup(title_of(*sighting))
        << "</title><circle r=\"5\"/><text x=8 y=-4>" << sighting->id << "</text></a></g>\n";
  }
  draw_north_and_scale(svg, scale);
  svg << "</svg>";
  return svg.str();
}

}  // namespace tpu::feed
