#include "app/drone-feed/search/map_files.h"

#include <algorithm>
#include <cmath>

#include "app/common/join.h"
#include "app/common/json.h"
#include "app/drone-feed/search/wording.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

constexpr const char* kXmlHeading = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
constexpr const char* kPathTitle = "Flight path";
constexpr const char* kSearchedTitle = "Searched ground";
/// A feature's id, like the path's 0, that no sighting can have.
constexpr int kSearchedId = 1'000'000;

/// How a sighting is drawn, in each format.
struct Pin {
  const char *name, *colour, *geojson_symbol, *kml_colour, *gpx_symbol;
  double scale;
};

constexpr Pin kConfirmedPin{"confirmed", "#12B76A", "star", "ff6ab712", "Flag, Green", 1.4};
constexpr Pin kMarkPin{"mark", "#7A5AF8", "point", "fff85a7a", "Pin, Blue", 1.1};
constexpr Pin kUnjudgedPin{"unjudged", "#D92D20", "point", "ff202dd9", "Pin, Red", 0.8};

const Pin& pin_for(const Sighting& sighting) {
  if (sighting.verdict == Verdict::kConfirmed) return kConfirmedPin;
  return sighting.is_mark() ? kMarkPin : kUnjudgedPin;
}

/// It holds no label or file name, as some programs read a description as HTML.
std::string description_of(const Sighting& sighting) {
  return concat(format_time(sighting.first_seen, "%Y-%m-%d %H:%M:%S UTC. "), evidence_of(sighting),
                ". ", precision_of(sighting), '.');
}

std::string description_of(const Coverage& searched) {
  return area_of(searched) +
         " that the detector looked at, from near enough to find a person. It can still miss one.";
}

Json position(Place place) { return {rounded(place.longitude, 7), rounded(place.latitude, 7)}; }

// CalTopo reads title, description, the symbol and the colours, and other programs read name.
Json feature_for(const Find& find) {
  Json properties = {{"title", title_of(find)},
                     {"name", title_of(find)},
                     {"description", description_of(find)},
                     {"marker-color", pin_for(find).colour},
                     {"marker-symbol", pin_for(find).geojson_symbol},
                     {"label", find.label},
                     {"time", iso_time(find.first_seen)},
                     {"last_time", iso_time(find.last_seen)},
                     {"seconds", rounded(find.seconds, 2)},
                     {"views", find.views},
                     {"confirmed", find.verdict == Verdict::kConfirmed}};
  if (find.score) properties["score"] = rounded(*find.score, 3);
  if (!find.run.empty()) properties["run"] = find.first_run;
  Json geometry;
  if (const auto pin = find.pin()) geometry = {{"type", "Point"}, {"coordinates", position(*pin)}};
  if (find.place) {
    properties["radius_m"] = rounded(find.radius, 1);
    properties["moving"] = find.moving;
  } else {
    properties["no_position"] = find.why_no_place;
  }
  if (find.box) {
    properties["picture"] = find.picture_folder + crop_file(find.id);
    properties["surroundings"] = find.picture_folder + surroundings_file(find.id);
  }
  if (find.recording) {
    properties["recording"] = find.recording->file;
    properties["recording_seconds"] = rounded(find.recording->seconds, 2);
  }
  return {{"type", "Feature"},
          {"id", find.name == std::to_string(find.id) ? Json(find.id) : Json(find.name)},
          {"geometry", std::move(geometry)},
          {"properties", std::move(properties)}};
}

Json feature_for(const Coverage& searched) {
  Json patches = Json::array();
  for (const Coverage::Patch& patch : searched.patches()) {
    Json& rings = patches.emplace_back();
    for (const Coverage::Ring& ring : patch) {
      Json& corners = rings.emplace_back();
      for (const Place corner : ring) corners.push_back(position(corner));
    }
  }
  return {{"type", "Feature"},
          {"id", kSearchedId},
          {"geometry", {{"type", "MultiPolygon"}, {"coordinates", std::move(patches)}}},
          {"properties",
           {{"title", kSearchedTitle},
            {"name", kSearchedTitle},
            {"description", description_of(searched)},
            {"area_m2", std::llround(searched.square_metres())},
            {"stroke", "#12B76A"},
            {"fill", "#12B76A"},
            {"fill-opacity", 0.25}}}};
}

std::string collection_of(const std::vector<std::string>& features) {
  return concat(R"({"type":"FeatureCollection","features":[)", features.empty() ? "" : "\n",
                join(features, ",\n"), "\n]}\n");
}

using Leg = std::vector<PathPoint>;

/// Cut at the 180th meridian, across which a program would draw a line around the world.
void add_legs(std::vector<Leg>& legs, const std::vector<PathPoint>& path) {
  legs.emplace_back();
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
}

std::vector<Leg> legs_of(const Findings& findings) {
  std::vector<Leg> legs;
  for (const Findings::Flight& flight : findings.flights) {
    if (flight.path.size() > 1) add_legs(legs, flight.path);
  }
  return legs;
}

Json feature_for(const std::vector<Leg>& legs) {
  Json lines;
  for (const Leg& leg : legs) {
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

std::string kml_style(const Pin& pin) {
  return concat("<Style id=\"", pin.name, "\">",
                element("IconStyle", element("color", pin.kml_colour) +
                                         element("scale", with_decimals(pin.scale, 1))),
                "</Style>\n");
}

std::string kml_placemark(const Find& find) {
  std::string html = markup(description_of(find));
  if (find.recording) html += ' ' + markup(moment_text(*find.recording)) + '.';
  if (find.box) html += concat("<br><img src=\"", find.picture_folder, crop_file(find.id), "\">");
  std::string mark = element("name", markup(title_of(find))) +
                     element("description", markup(html)) +
                     element("TimeStamp", element("when", iso_time(find.first_seen))) +
                     element("styleUrl", concat('#', pin_for(find).name));
  if (const auto pin = find.pin())
    mark += element("Point", element("coordinates", kml_position(*pin)));
  return element("Placemark", mark) + '\n';
}

std::string kml_placemark(const std::vector<Leg>& legs) {
  std::string lines;
  for (const Leg& leg : legs) {
    std::string line;
    for (const PathPoint& point : leg) line += '\n' + kml_position(point.place);
    lines += element("LineString", element("tessellate", "1") + element("coordinates", line));
  }
  const std::string pen = element("color", "ffd35c17") + element("width", "3");
  return element("Placemark", element("name", kPathTitle) +
                                  element("Style", element("LineStyle", pen)) +
                                  (legs.size() > 1 ? element("MultiGeometry", lines) : lines));
}

std::string kml_placemark(const Coverage& searched) {
  std::string polygons;
  for (const Coverage::Patch& patch : searched.patches()) {
    std::string rings;
    for (const Coverage::Ring& ring : patch) {
      std::string corners;
      for (const Place corner : ring) corners += '\n' + kml_position(corner);
      rings += element(rings.empty() ? "outerBoundaryIs" : "innerBoundaryIs",
                       element("LinearRing", element("coordinates", corners)));
    }
    polygons += element("Polygon", rings);
  }
  const std::string style = element("LineStyle", element("color", "ff6ab712")) +
                            element("PolyStyle", element("color", "406ab712"));
  return '\n' +
         element("Placemark", element("name", kSearchedTitle) +
                                  element("description", description_of(searched)) +
                                  element("Style", style) + element("MultiGeometry", polygons));
}

std::string gpx_track(const std::vector<Leg>& legs) {
  std::string segments;
  for (const Leg& leg : legs) {
    std::string points;
    for (const PathPoint& point : leg) {
      points += concat("\n<trkpt", gpx_position(point.place), '>',
                       element("ele", with_decimals(point.altitude, 1)),
                       element("time", iso_time(point.time)), "</trkpt>");
    }
    segments += element("trkseg", points);
  }
  return element("trk", element("name", kPathTitle) + segments);
}

// GPX has no areas, so this is their outlines.
std::string gpx_track(const Coverage& searched) {
  std::string segments;
  for (const Coverage::Patch& patch : searched.patches()) {
    for (const Coverage::Ring& ring : patch) {
      std::string points;
      for (const Place corner : ring) points += "\n<trkpt" + gpx_position(corner) + "/>";
      segments += element("trkseg", points);
    }
  }
  return '\n' + element("trk", element("name", kSearchedTitle) +
                                   element("desc", description_of(searched)) + segments);
}

bool maps_ground(const Findings& findings) {
  return findings.maps_searched_ground && !findings.searched.is_empty();
}

}  // namespace

std::string to_geojson(const Findings& findings) {
  std::vector<std::string> features;
  features.reserve(findings.finds.size() + 2);
  for (const Find& find : findings.finds) features.push_back(json_text(feature_for(find)));
  if (const auto legs = legs_of(findings); !legs.empty())
    features.push_back(json_text(feature_for(legs)));
  if (maps_ground(findings)) features.push_back(json_text(feature_for(findings.searched)));
  return collection_of(features);
}

std::string searched_to_geojson(const Findings& findings) {
  if (findings.searched.is_empty()) return collection_of({});
  return collection_of({json_text(feature_for(findings.searched))});
}

std::string to_kml(const Findings& findings) {
  std::string body = element("name", title_of(findings)) + '\n';
  for (const Pin& pin : {kConfirmedPin, kMarkPin, kUnjudgedPin}) body += kml_style(pin);
  for (const Find& find : findings.finds) body += kml_placemark(find);
  if (const auto legs = legs_of(findings); !legs.empty()) body += kml_placemark(legs);
  if (maps_ground(findings)) body += kml_placemark(findings.searched);
  return concat(kXmlHeading, "<kml xmlns=\"http://www.opengis.net/kml/2.2\">\n",
                element("Document", body), "\n</kml>\n");
}

std::string to_gpx(const Findings& findings) {
  std::string body = element("metadata", element("name", title_of(findings))) + '\n';
  for (const Find& find : findings.finds) {
    const auto pin = find.pin();
    if (!pin) continue;  // a waypoint must have a position
    body += concat(
        "<wpt", gpx_position(*pin), '>', element("time", iso_time(find.first_seen)),
        element("name", markup(title_of(find))), element("desc", markup(description_of(find))),
        element("sym", pin_for(find).gpx_symbol), element("type", markup(find.label)), "</wpt>\n");
  }
  if (const auto legs = legs_of(findings); !legs.empty()) body += gpx_track(legs);
  if (maps_ground(findings)) body += gpx_track(findings.searched);
  return concat(kXmlHeading, "<gpx version=\"1.1\" creator=\"drone-feed\" ",
                "xmlns=\"http://www.topografix.com/GPX/1/1\">\n", body, "\n</gpx>\n");
}

}  // namespace tpu::feed
