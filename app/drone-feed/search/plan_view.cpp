#include "app/drone-feed/search/plan_view.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "app/common/json.h"
#include "app/drone-feed/search/wording.h"

namespace tpu::feed {
namespace {

// In the drawing's own units.
constexpr double kSide = 640, kMargin = 50;
constexpr double kSmallestSpan = 40;  // metres
constexpr size_t kMostNumbers = 60;   // of unjudged sightings, that leave a drawing legible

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

const char* class_of(const Sighting& sighting) {
  if (sighting.verdict == Verdict::kConfirmed) return "confirmed";
  return sighting.is_mark() ? "mark" : "unjudged";
}

PlanView::Spot PlanView::spot(Place place) const {
  const auto [north, east] = step_between(origin, place);
  return {rounded(east, 1), rounded(-north, 1)};
}

std::string PlanView::draw(const Coverage& ground) const {
  std::string data;
  for (const auto [row, first, end] : ground.strips()) {
    const auto [west, south] = spot(corner_of(row, first));
    const auto [east, north] = spot(corner_of(row + 1, end));
    data += 'M' + text_of({west, south}) + 'H' + with_decimals(east, 1) + 'V' +
            with_decimals(north, 1) + 'H' + with_decimals(west, 1) + 'z';
  }
  return data;
}

std::string draw_plan_view(const Findings& findings) {
  std::vector<Place> places;
  for (const Findings::Flight& flight : findings.flights) {
    for (const PathPoint& point : flight.path) places.push_back(point.place);
  }
  for (const Find& find : findings.finds) {
    if (const auto pin = find.pin()) places.push_back(*pin);
  }
  for (const auto [row, first, end] : findings.searched.strips())
    places.insert(places.end(), {corner_of(row, first), corner_of(row + 1, end)});
  if (places.empty()) return "";
  PlanView plan{places[0]};
  PlanView::Spot least{}, most{};
  for (const Place place : places) {
    const auto [x, y] = plan.spot(place);
    least = {std::min(least[0], x), std::min(least[1], y)};
    most = {std::max(most[0], x), std::max(most[1], y)};
  }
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
  svg << "<path class=covered transform=\"translate(" << at(plan.origin) << ") scale(" << scale
      << ")\" d=\"" << plan.draw(findings.searched) << "\"/>\n";
  for (const Findings::Flight& flight : findings.flights) {
    if (flight.path.empty()) continue;
    svg << "<polyline class=path points=\"";
    for (const PathPoint& point : flight.path) svg << at(point.place);
    svg << "\"/>\n<g class=start transform=\"translate(" << at(flight.path[0].place)
        << ")\"><circle r=\"6\"/><text y=22>"
        << (findings.flights.size() > 1 ? "Run " + flight.run : "Start") << "</text></g>\n";
  }
  // The confirmed go on top.
  for (auto find = findings.finds.rbegin(); find != findings.finds.rend(); ++find) {
    const auto pin = find->pin();
    if (!pin) continue;
    const bool is_confirmed = find->verdict == Verdict::kConfirmed;
    svg << "<g class=\"sighting " << class_of(*find) << "\" transform=\"translate(" << at(*pin)
        << ")\">";
    // Too many circles would hide the searched ground.
    const bool is_full = find->keeps_its_pictures() || findings.finds.size() <= kMostNumbers;
    if (is_full)
      svg << "<circle class=error r=\"" << with_decimals(find->radius * scale, 1) << "\"/>";
    svg << "<a href=\"#s" << find->name << "\"><title>" << markup(title_of(*find)) << "</title>"
        << (is_confirmed ? "<path d=\"M-7-7h14v14h-14z\"/>" : "<circle r=\"5\"/>");
    if (is_full) svg << "<text x=9 y=-4>" << find->name << "</text>";
    svg << "</a></g>\n";
  }
  draw_north_and_scale(svg, scale);
  svg << "</svg>";
  return svg.str();
}

}  // namespace tpu::feed
