// One page, with no script, that needs only the pictures beside it.
#include <sstream>

#include "app/common/join.h"
#include "app/drone-feed/base/log.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/plan_view.h"
#include "app/drone-feed/search/wording.h"
#include "plugins/vision/text.h"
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
.unjudged { --ink: #b42318 }
.mark { --ink: #5925dc }
.confirmed { --ink: #05603a }
.sighting { fill: var(--ink) }
.error { fill-opacity: .08; stroke: var(--ink); stroke-opacity: .4; pointer-events: none }
.key path { fill: none; stroke: #101828; stroke-width: 2 }
section { flex: 1.3 1 24rem; display: grid; gap: 1rem;
  grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)) }
article { padding: .75rem; border: 1px solid #d0d5dd; border-radius: .5rem; break-inside: avoid }
article:target { outline: 3px solid var(--ink) }
article.confirmed { border: 3px solid var(--ink); background: #ecfdf3 }
h2 b { float: right; padding: 0 .5rem; border-radius: 1rem; background: var(--ink); color: #fff;
  font-size: .875rem; line-height: 1.8 }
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

std::string summary_of(const Findings& findings) {
  const std::vector<Find>& shown = findings.finds;
  std::map<std::string, int> counts;
  int unplaced = 0, confirmed = 0;
  for (const Find& find : shown) {
    ++counts[find.label];
    unplaced += !find.place;
    confirmed += find.verdict == Verdict::kConfirmed;
  }
  std::vector<std::string> kinds;
  kinds.reserve(counts.size());
  for (const auto& [label, count] : counts)
    kinds.push_back(concat(isolated(label), " (", count, ')'));
  std::string text =
      shown.empty()
          ? findings.dismissed ? "No sighting is left." : "Nothing was sighted."
          : concat(shown.size(),
                   shown.size() == 1 ? " sighting: " : " sightings: ", join(kinds, ", "), '.');
  if (unplaced) text += concat(' ', unplaced, unplaced == 1 ? " has" : " have", " no position.");
  if (confirmed || findings.dismissed) {
    text += concat(" The pilot confirmed ", confirmed, ", and dismissed ", findings.dismissed,
                   " more.");
  }
  return text;
}

std::string extent_of(const Findings& findings) {
  double metres = 0;
  int flown = 0, unknown = 0;
  for (const auto& [run, path, knows_searched_ground] : findings.flights) {
    for (size_t i = 1; i < path.size(); ++i)
      metres += step_between(path[i - 1].place, path[i].place).length();
    flown += !path.empty();
    unknown += !path.empty() && !knows_searched_ground;
  }
  if (flown == 0) return "With no position, it is not known what ground was searched.";
  std::string text =
      concat(flown == 1 ? "The flight was " : concat("The ", flown, " flights were "),
             with_decimals(metres, 0), " m long.");
  if (unknown == flown) return text + " The searched ground was not recorded.";
  text += findings.searched.is_empty()
              ? " <b>No ground was searched</b> for people from near enough to find one."
              : concat(" The detector searched <b>", area_of(findings.searched), "</b>.");
  if (unknown)
    text += concat(" That leaves out ", unknown, " of the flights, which did not record it.");
  return text;
}

void write_pictures(std::ostream& page, const Find& sighting) {
  const auto percent = [](float share) { return with_decimals(100 * share, 1) + '%'; };
  const auto open_link = [&](const char* kind, const std::string& file, const char* words) {
    page << "<a class=" << kind << " href=\"" << file << "\"><img loading=lazy src=\"" << file
         << "\" alt=\"" << words << "\">";
  };
  page << "<div class=pictures>";
  open_link("crop", sighting.picture_folder + crop_file(sighting.id), "Close up");
  page << "</a>";
  open_link("around", sighting.picture_folder + surroundings_file(sighting.id), "Its surroundings");
  if (const vision::Box& box = *sighting.box; sighting.score) {
    page << "<i style=\"left:" << percent(box.left) << ";top:" << percent(box.top)
         << ";width:" << percent(box.width()) << ";height:" << percent(box.height()) << "\"></i>";
  }
  page << "</a></div>";
}

void write_card(std::ostream& page, const Find& sighting) {
  page << "<article id=s" << sighting.name << " class=" << class_of(sighting) << '>';
  if (sighting.box) write_pictures(page, sighting);
  page << "<h2>" << isolated(sighting.label) << ' ' << sighting.name
       << (sighting.verdict == Verdict::kConfirmed ? " <b>Confirmed</b>" : "") << "</h2>";
  if (const auto pin = sighting.pin()) page << "<p class=place>" << coordinates(*pin) << "</p>";
  page << "<p>" << markup(precision_of(sighting)) << "</p>";
  if (!sighting.pin() && sighting.seen_from) {
    page << "<p>Seen from " << coordinates(*sighting.seen_from) << "</p>";
  }
  page << "<p class=aside>" << format_time(sighting.first_seen, "%H:%M:%S UTC, ")
       << clock_text(std::chrono::duration<double>(sighting.seconds)) << " into "
       << (sighting.run.empty() ? "the run" : "run " + sighting.run) << "<br>"
       << evidence_of(sighting);
  if (sighting.recording) page << "<br>" << markup(moment_text(*sighting.recording));
  page << "</p></article>\n";
}

}  // namespace

std::string to_report(const Findings& findings) {
  const auto link = [&](const char* ending, const char* words) {
    return concat("<a href=\"", vision::replace_all(findings.map_files, "*", ending),
                  "\" download>", words, "</a>");
  };
  std::ostringstream page;
  page << kPageHead << "<title>" << title_of(findings) << "</title>\n<h1>" << title_of(findings)
       << "</h1>\n<p>" << summary_of(findings) << "</p>\n<p>" << extent_of(findings)
       << "</p>\n<p class=aside>From " << isolated(findings.source)
       << ". For a mapping program: " << link("geojson", "GeoJSON") << ", " << link("kml", "KML")
       << " or " << link("gpx", "GPX");
  if (!findings.maps_searched_ground && !findings.searched.is_empty())
    page << ", and <a href=" << kSearchedFile << " download>the searched ground</a>";
  page << ".</p>\n<main>";
  if (const std::string drawing = draw_plan_view(findings); !drawing.empty()) {
    page
        << "<figure>" << drawing << "<figcaption>The flight is blue. The detector looked at the "
        << "green ground from near enough to find a person, but it can still miss one. A square is "
        << "a confirmed sighting. Nine objects in ten lie within their circle. Coordinates are "
        << "WGS 84.</figcaption></figure>\n";
  }
  page << "<section>\n";
  for (const Find& find : findings.finds) write_card(page, find);
  page << "</section></main>\n</html>\n";
  return page.str();
}

}  // namespace tpu::feed
