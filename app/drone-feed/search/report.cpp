// One page, with no script, that needs only the pictures beside it.
#include <sstream>

#include "app/common/join.h"
#include "app/drone-feed/base/log.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/plan_view.h"
#include "app/drone-feed/search/wording.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

constexpr const char* kPageHead = R"(<!doctype html>
<html lang=en>
<meta charset=utf-8>
<meta name=viewport content="width=device-width, initial-scale=1">
<link rel=icon href="data:,">
<style>
body { margin: 0 auto; padding: 1rem; max-width: 90rem; font: 1rem/1.45 system-ui, sans-serif;
  color: #101828; background: #fff; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.5rem }
h2 { margin: 0; font-size: 1.1rem }
p { margin: .15rem 0 }
a { color: #175cd3 }
main { display: flex; flex-wrap: wrap; gap: 1.25rem; align-items: start; margin-top: 1rem }
figure { flex: 1 1 24rem; margin: 0 }
@media (min-width: 60rem) { figure { position: sticky; top: 1rem; max-width: 85vh } }
figcaption, .aside { color: #475467; font-size: .875rem }
svg { display: block; background: #f9fafb; border: 1px solid #d0d5dd; border-radius: .5rem }
svg text { font-size: 15px; font-weight: 600; paint-order: stroke; stroke: #fff; stroke-width: 3 }
.covered { fill: #d7efdc }
.path { fill: none; stroke: #175cd3; stroke-width: 2.5; stroke-linejoin: round }
.start { fill: #175cd3; text-anchor: middle }
.sighting { fill: #b42318 }
.error { fill-opacity: .08; stroke: #b42318; stroke-opacity: .4; pointer-events: none }
.key path { fill: none; stroke: #101828; stroke-width: 2 }
section { flex: 1.3 1 24rem; display: grid; gap: 1rem;
  grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)) }
article { padding: .75rem; border: 1px solid #d0d5dd; border-radius: .5rem; break-inside: avoid }
article:target { outline: 3px solid #b42318 }
.pictures { display: grid; grid-template-columns: 2fr 3fr; gap: .4rem; margin-bottom: .5rem }
.pictures a { position: relative; background: #eaecf0 }
.pictures img { display: block; width: 100% }
.crop img { position: absolute; height: 100%; object-fit: contain }
.pictures i { position: absolute; outline: 2px solid #fde047; outline-offset: 2px }
.place { user-select: all; font-weight: 600 }
</style>
)";

/// Kept apart, as words that run from right to left would carry their neighbours along.
std::string isolated(const std::string& words) {
  return "<bdi>" + markup(plain_label(words)) + "</bdi>";
}

std::string summary_of(const RunRecord& run, const std::vector<const Sighting*>& shown) {
  std::map<std::string, int> counts;
  int unplaced = 0;
  for (const Sighting* sighting : shown) {
    ++counts[sighting->label];
    unplaced += !sighting->place;
  }
  std::vector<std::string> kinds;
  kinds.reserve(counts.size());
  for (const auto& [label, count] : counts)
    kinds.push_back(concat(isolated(label), " (", count, ')'));
  std::string text =
      shown.empty()
          ? "Nothing was sighted."
          : concat(shown.size(),
                   shown.size() == 1 ? " sighting: " : " sightings: ", join(kinds, ", "), '.');
  if (unplaced) text += concat(' ', unplaced, unplaced == 1 ? " has" : " have", " no position.");
  if (run.path.size() < 2) return text;
  double metres = 0;
  for (size_t i = 1; i < run.path.size(); ++i) {
    metres += step_between(run.path[i - 1].place, run.path[i].place).length();
  }
  return concat(text, " The flight covered ", with_decimals(metres, 0), " m.");
}

void write_pictures(std::ostream& page, const Sighting& sighting) {
  const auto percent = [](float share) { return with_decimals(100 * share, 1) + '%'; };
  const auto open_link = [&](const char* kind, const std::string& file, const char* words) {
    page << "<a class=" << kind << " href=\"" << file << "\"><img loading=lazy src=\"" << file
         << "\" alt=\"" << words << "\">";
  };
  page << "<div class=pictures>";
  open_link("crop", crop_file(sighting.id), "Close up");
  page << "</a>";
  open_link("around", surroundings_file(sighting.id), "Its surroundings");
  if (const vision::Box& box = *sighting.box; sighting.score) {
    page << "<i style=\"left:" << percent(box.left) << ";top:" << percent(box.top)
         << ";width:" << percent(box.width()) << ";height:" << percent(box.height()) << "\"></i>";
  }
  page << "</a></div>";
}

void write_card(std::ostream& page, const Sighting& sighting) {
  page << "<article id=s" << sighting.id << '>';
  if (sighting.box) write_pictures(page, sighting);
  page << "<h2>" << isolated(sighting.label) << ' ' << sighting.id << "</h2>";
  if (sighting.place) page << "<p class=place>" << coordinates(*sighting.place) << "</p>";
  page << "<p>" << markup(precision_of(sighting)) << "</p>";
  if (!sighting.place && sighting.seen_from) {
    page << "<p>Seen from " << coordinates(*sighting.seen_from) << "</p>";
  }
  page << "<p class=aside>" << format_time(sighting.first_seen, "%H:%M:%S UTC, ")
       << clock_text(std::chrono::duration<double>(sighting.seconds)) << " into the run<br>"
       << evidence_of(sighting) << "</p></article>\n";
}

}  // namespace

std::string to_report(const RunRecord& run) {
  const std::vector<const Sighting*> shown = shown_sightings(run);
  std::ostringstream page;
  page << kPageHead << "<title>" << title_of(run) << "</title>\n<h1>" << title_of(run)
       << "</h1>\n<p>" << summary_of(run, shown) << "</p>\n<p class=aside>From "
       << isolated(run.source) << ". For a mapping program: "
       << "<a href=sightings.geojson download>GeoJSON</a>, <a href=sightings.kml download>KML</a> "
       << "or <a href=sightings.gpx download>GPX</a>.</p>\n<main>";
  if (const std::string drawing = draw_plan_view(run); !drawing.empty()) {
    page << "<figure>" << drawing << "<figcaption>The flight is blue, and the ground that was in "
         << "view is green. On level ground, nine objects in ten lie within their circle. "
         << "Coordinates are WGS 84.</figcaption></figure>\n";
  }
  page << "<section>\n";
  for (const Sighting* sighting : shown) write_card(page, *sighting);
  page << "</section></main>\n</html>\n";
  return page.str();
}

}  // namespace tpu::feed
