#include "app/drone-feed/search/map_files.h"

#include <algorithm>
#include <cmath>

#include "app/common/json.h"
#include "app/drone-feed/search/wording.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

constexpr const char* kXmlHeading = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
constexpr const char* kPathTitle = "Flight path";

/// It holds no label, as some programs read a description as HTML.
std::string description_of(const Sighting& sighting) {
  return concat(format_time(sighting.first_seen, "%Y-%m-%d %H:%M:%S UTC. "), evidence_of(sighting),
                ". ", precision_of(sighting), '.');
}

Json position(Place place) { return {rounded(place.longitude, 7), rounded(place.latitude, 7)}; }

// CalTopo reads title, description and the colours, and other programs read name.
Json feature_for(const Sighting& sighting) {
  Json properties = {{"title", title_of(sighting)},
                     {"name", title_of(sighting)},
                     {"description", description_of(sighting)},
                     {"marker-color", "#D92D20"},
                     {"label", sighting.label},
                     {"time", iso_time(sighting.first_seen)},
                     {"last_time", iso_time(sighting.last_seen)},
                     {"seconds", rounded(sighting.seconds, 2)},
                     {"views", sighting.views},
                     {"confirmed", sighting.verdict == Verdict::kConfirmed}};
  if (sighting.score) properties["score"] = rounded(*sighting.score, 3);
  Json geometry;
  if (sighting.place) {
    geometry = {{"type", "Point"}, {"coordinates", position(*sighting.place)}};
    properties["radius_m"] = rounded(sighting.radius, 1);
    properties["moving"] = sighting.moving;
  } else {
    properties["no_position"] = sighting.why_no_place;
  }
  if (sighting.box) {
    properties["picture"] = crop_file(sighting.id);
    properties["surroundings"] = surroundings_file(sighting.id);
  }
  return {{"type", "Feature"},
          {"id", sighting.id},
          {"geometry", std::move(geometry)},
          {"properties", std::move(properties)}};
}

using Leg = std::vector<PathPoint>;

/// Cut at the 180th meridian, across which a program would draw a line around the world.
std::vector<Leg> legs_of(const std::vector<PathPoint>& path) {
  std::vector<Leg> legs(1);
  for (const PathPoint& point : path) {
    PathPoint cut = legs.back().empty() ? point : legs.back().back();
    if (const double jump = point.place.longitude - cut.place.longitude; std::abs(jump) > 180) {
      const double edge = std::copysign(180, cut.place.longitude), way = std::remainder(jump, 360);
      const double share = way == 0 ? 0 : (edge - cut.place.longitude) / way;
      cut.place = {std::lerp(cut.place.latitude, point.place.latitude, share), edge};
      legs.back().push_back(cut);
      cut.place.longitude = -edge;
      legs.push_back({cut});
    }
    legs.back().push_back({point.time, point.place, point.height, point.altitude});
  }
  return legs;
}

Json feature_for(const std::vector<PathPoint>& path) {
  Json lines;
  for (const Leg& leg : legs_of(path)) {
    Json& line = lines.emplace_back();
    for (const PathPoint& point : leg) line.push_back(position(point.place));
  }
  const bool is_cut = lines.size() > 1;
  return {{"type", "Feature"},
          {"id", 0},
          {"geometry",
           {{"type", is_cut ? "MultiLineString" : "LineString"},
            {"coordinates", std::move(is_cut ? lines : lines[0])}}},
          {"properties", {{"title", kPathTitle}, {"name", kPathTitle}, {"stroke", "#175CD3"}}}};
}

std::string element(const char* name, const std::string& content) {
  return concat('<', name, '>', content, "</", name, '>');
}

std::string kml_position(Place place) {
  return with_decimals(place.longitude, 7) + ',' + with_decimals(place.latitude, 7);
}

// GPX's longitudes stop short of 180.
std::string gpx_position(Place place) {
  place.longitude = std::min(place.longitude, 179.9999999);
  return concat(" lat=\"", with_decimals(place.latitude, 7), "\" lon=\"",
                with_decimals(place.longitude, 7), '"');
}

}  // namespace

std::vector<const Sighting*> shown_sightings(const RunRecord& run) {
  std::vector<const Sighting*> shown;
  for (const auto& [id, sighting] : run.sightings) {
    if (sighting.verdict != Verdict::kDismissed) shown.push_back(&sighting);
  }
  return shown;
}

// A Pi has no clock of its own, and the path has the GPS's time.
std::string title_of(const RunRecord& run) {
  return format_time(run.path.empty() ? run.started : run.path.front().time,
                     "Sightings of %Y-%m-%d %H:%M UTC");
}

std::string to_geojson(const RunRecord& run) {
  std::string features;
  const auto add = [&](const Json& feature) {
    features += features.empty() ? "\n" : ",\n";
    features += json_text(feature);
  };
  for (const Sighting* sighting : shown_sightings(run)) add(feature_for(*sighting));
  if (run.path.size() > 1) add(feature_for(run.path));
  return R"({"type":"FeatureCollection","features":[)" + features + "\n]}\n";
}

std::string to_kml(const RunRecord& run) {
  std::string body = element("name", title_of(run)) + '\n';
  for (const Sighting* sighting : shown_sightings(run)) {
    std::string html = markup(description_of(*sighting));
    if (sighting->box) html += concat("<br><img src=\"", crop_file(sighting->id), "\">");
    std::string mark = element("name", markup(title_of(*sighting))) +
                       element("description", markup(html)) +
                       element("TimeStamp", element("when", iso_time(sighting->first_seen)));
    if (sighting->place) {
      mark += element("Point", element("coordinates", kml_position(*sighting->place)));
    }
    body += element("Placemark", mark) + '\n';
  }
  if (run.path.size() > 1) {
    const std::vector<Leg> legs = legs_of(run.path);
    std::string lines;
    for (const Leg& leg : legs) {
      std::string line;
      for (const PathPoint& point : leg) line += '\n' + kml_position(point.place);
      lines += element("LineString", element("tessellate", "1") + element("coordinates", line));
    }
    const std::string pen = element("color", "ffd35c17") + element("width", "3");
    body += element("Placemark", element("name", kPathTitle) +
                                     element("Style", element("LineStyle", pen)) +
                                     (legs.size() > 1 ? element("MultiGeometry", lines) : lines));
  }
  return concat(kXmlHeading, "<kml xmlns=\"http://www.opengis.net/kml/2.2\">\n",
                element("Document", body), "\n</kml>\n");
}

std::string to_gpx(const RunRecord& run) {
  std::string body = element("metadata", element("name", title_of(run))) + '\n';
  for (const Sighting* sighting : shown_sightings(run)) {
    if (!sighting->place) continue;  // a waypoint must have one
    body += concat("<wpt", gpx_position(*sighting->place), '>',
                   element("time", iso_time(sighting->first_seen)),
                   element("name", markup(title_of(*sighting))),
                   element("desc", markup(description_of(*sighting))),
                   element("type", markup(sighting->label)), "</wpt>\n");
  }
  if (run.path.size() > 1) {
    std::string segments;
    for (const Leg& leg : legs_of(run.path)) {
      std::string points;
      for (const PathPoint& point : leg) {
        points += concat("\n<trkpt", gpx_position(point.place), '>',
                         element("ele", with_decimals(point.altitude, 1)),
                         element("time", iso_time(point.time)), "</trkpt>");
      }
      segments += element("trkseg", points);
    }
    body += element("trk", element("name", kPathTitle) + segments);
  }
  return concat(kXmlHeading, "<gpx version=\"1.1\" creator=\"drone-feed\" ",
                "xmlns=\"http://www.topografix.com/GPX/1/1\">\n", body, "\n</gpx>\n");
}

}  // namespace tpu::feed
