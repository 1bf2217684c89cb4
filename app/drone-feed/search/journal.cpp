#include "app/drone-feed/search/journal.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <fstream>

#include "app/common/json.h"
#include "app/drone-feed/base/owned.h"
#include "tpuinfer/error.h"

namespace tpu::feed {

NLOHMANN_JSON_SERIALIZE_ENUM(Verdict, {{Verdict::kNone, nullptr},
                                       {Verdict::kConfirmed, "confirmed"},
                                       {Verdict::kDismissed, "dismissed"}})

NLOHMANN_JSON_SERIALIZE_ENUM(Membership::Kind, {{Membership::Kind::kFlight, "flight"},
                                                {Membership::Kind::kDemo, "demo"},
                                                {Membership::Kind::kSinglePass, "once"}})

namespace {

constexpr const char* kFormat = "tpuinfer-sightings";
constexpr int kVersion = 1;
constexpr int64_t kLargestStep = 10'000'000'000'000;  // milliseconds: three centuries

int64_t milliseconds(UtcTime time) { return time.time_since_epoch().count() / 1000; }

UtcTime time_in(const Json& entry) {
  return UtcTime(std::chrono::microseconds(entry.get<uint64_t>() * 1000));
}

Json entry_for(Place place) { return {rounded(place.latitude, 7), rounded(place.longitude, 7)}; }

Place place_in(const Json& entry) { return {entry.at(0), entry.at(1)}; }

Json entry_for(const Likeness& likeness) {
  Json entry = {rounded(likeness.length, 2), rounded(likeness.width, 2),
                rounded(likeness.spread, 2), rounded(likeness.range, 1), likeness.has_left};
  if (likeness.colour) entry.push_back(*likeness.colour);
  return entry;
}

Likeness likeness_in(const Json& entry) {
  Likeness likeness{entry.at(0), entry.at(1), entry.at(2), entry.at(3), {}, entry.at(4)};
  if (entry.size() > 5) likeness.colour = entry[5].get<Colour>();
  return likeness;
}

// No entry holds another object, so that entry_in() can find where one begins.
Json entry_for(const Sighting& sighting) {
  Json entry = {{"sighting", sighting.id},
                {"label", sighting.label},
                {"first_ms", milliseconds(sighting.first_seen)},
                {"last_ms", milliseconds(sighting.last_seen)},
                {"seconds", rounded(sighting.seconds, 2)},
                {"views", sighting.views}};
  if (sighting.score) entry["score"] = rounded(*sighting.score, 3);
  if (sighting.place) {
    entry["place"] = entry_for(*sighting.place);
    entry["radius_m"] = rounded(sighting.radius, 1);
    entry["moving"] = sighting.moving;
  } else {
    entry["no_position"] = sighting.why_no_place;
  }
  if (sighting.seen_from) entry["seen_from"] = entry_for(*sighting.seen_from);
  if (const auto& box = sighting.box) {
    for (const float side : {box->left, box->top, box->right, box->bottom}) {
      entry["box"].push_back(rounded(side, 3));
    }
    entry["picture_quality"] = rounded(sighting.photo_quality, 5);
  }
  if (sighting.likeness) entry["likeness"] = entry_for(*sighting.likeness);
  if (sighting.recording) {
    entry["recording"] = sighting.recording->file;
    entry["recording_seconds"] = rounded(sighting.recording->seconds, 2);
  }
  if (sighting.first_run) entry["first_run"] = sighting.first_run;
  if (sighting.verdict != Verdict::kNone) entry["verdict"] = sighting.verdict;
  return entry;
}

Sighting sighting_in(const Json& entry) {
  Sighting sighting{.id = entry.at("sighting"),
                    .label = entry.at("label"),
                    .first_seen = time_in(entry.at("first_ms")),
                    .last_seen = time_in(entry.at("last_ms")),
                    .seconds = entry.at("seconds"),
                    .views = entry.at("views"),
                    .radius = entry.value("radius_m", 0.0),
                    .moving = entry.value("moving", false),
                    .why_no_place = entry.value("no_position", ""),
                    .verdict = entry.value("verdict", Verdict::kNone),
                    .photo_quality = entry.value("picture_quality", 0.0),
                    .first_run = entry.value("first_run", 0)};
  if (entry.contains("likeness")) sighting.likeness = likeness_in(entry["likeness"]);
  if (entry.contains("recording"))
    sighting.recording = Moment{entry["recording"], entry.at("recording_seconds")};
  if (entry.contains("score")) sighting.score = entry["score"].get<float>();
  if (entry.contains("place")) sighting.place = place_in(entry["place"]);
  if (entry.contains("seen_from")) sighting.seen_from = place_in(entry["seen_from"]);
  if (const auto box = entry.find("box"); box != entry.end()) {
    sighting.box = vision::Box{box->at(0), box->at(1), box->at(2), box->at(3)};
  }
  return sighting;
}

Json entry_for(const PathPoint& point) {
  Json outline = Json::array();
  for (const Place& corner : point.in_view) outline.push_back(entry_for(corner));
  return {{"path", entry_for(point.place)},
          {"time_ms", milliseconds(point.time)},
          {"height_m", rounded(point.height, 1)},
          {"altitude_m", rounded(point.altitude, 1)},
          {"in_view", std::move(outline)}};
}

PathPoint point_in(const Json& entry) {
  PathPoint point{time_in(entry.at("time_ms")), place_in(entry.at("path")), entry.at("height_m"),
                  entry.at("altitude_m")};
  for (const Json& corner : entry.at("in_view")) point.in_view.push_back(place_in(corner));
  return point;
}

std::string line_for(const Json& entry) { return json_text(entry) + '\n'; }

void apply_entry(const Json& entry, RunRecord& run) {
  if (entry.contains("sighting")) {
    const Sighting sighting = sighting_in(entry);
    run.sightings[sighting.id] = sighting;
  } else if (entry.contains("path")) {
    run.path.push_back(point_in(entry));
  } else if (entry.contains("searched")) {
    for (const Json& cells : entry["searched"]) {
      const Strip strip{cells.at(0), cells.at(1), cells.at(2)};
      if (strip.is_on_earth()) run.searched.push_back(strip);
    }
  } else if (entry.contains("search")) {
    run.membership = Membership{entry["search"], entry.at("kind"), entry.at("gps_time")};
  } else if (entry.contains("withdrawn")) {
    run.sightings.erase(entry["withdrawn"].get<int>());
  } else if (entry.contains("clock_step_ms")) {
    run.step_clock(std::chrono::milliseconds(
        std::clamp<int64_t>(entry["clock_step_ms"], -kLargestStep, kLargestStep)));
  } else if (entry.contains("format")) {
    run.started = time_in(entry.at("started_ms"));
    run.source = entry.at("source");
  }
}

/// Not an object if the line is damaged. One that has lost only its start, as to a block of zeros,
/// still has its last entry.
Json entry_in(std::string_view line) {
  Json entry = Json::parse(line, nullptr, false);
  const size_t last = line.rfind("{\"");
  return entry.is_object() || last == line.npos ? entry
                                                : Json::parse(line.substr(last), nullptr, false);
}

/// That of its first line or, if that is damaged but the rest is ours, the present one. 0 for
/// another kind of file.
int version_of(const std::filesystem::path& file) {
  if (std::error_code unreadable; !is_regular_file(file, unreadable)) return 0;
  std::ifstream stream(file, std::ios::binary);
  for (std::string line; std::getline(stream, line);) {
    Json entry = entry_in(line);
    if (!entry.is_object()) continue;
    if (entry["format"] == kFormat && entry["version"].is_number()) return entry["version"];
    if (entry.contains("first_ms") || entry.contains("in_view")) return kVersion;
  }
  return 0;
}

/// What a damaged first line would have said.
void guess_heading(RunRecord& run) {
  run.source = "an unknown source";
  if (!run.sightings.empty()) run.started = run.sightings.begin()->second.first_seen;
}

}  // namespace

Json journal_entry(const Sighting& sighting) { return entry_for(sighting); }

std::string journal_heading(const RunRecord& run) {
  return line_for({{"format", kFormat},
                   {"version", kVersion},
                   {"started_ms", milliseconds(run.started)},
                   {"source", run.source}});
}

std::string journal_membership(Membership membership, int run) {
  return line_for({{"search", membership.search ? membership.search : run},
                   {"kind", membership.kind},
                   {"gps_time", membership.has_gps_time}});
}

std::string journal_lines(const RunRecord& changes) {
  std::string lines;
  for (const auto& [id, sighting] : changes.sightings) lines += line_for(entry_for(sighting));
  for (const int id : changes.withdrawn) lines += line_for({{"withdrawn", id}});
  for (const PathPoint& point : changes.path) lines += line_for(entry_for(point));
  Json strips;
  for (const auto [row, first, end] : changes.searched) strips.push_back({row, first, end});
  if (!strips.empty()) lines += line_for({{"searched", std::move(strips)}});
  return lines;
}

std::string journal_clock_step(UtcTime::duration step) {
  return line_for({{"clock_step_ms", step.count() / 1000}});
}

bool is_journal(const std::filesystem::path& file) { return version_of(file) != 0; }

bool is_being_written(const std::filesystem::path& file) {
  const Descriptor journal(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  return flock(journal.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool journal_ends_with(const std::filesystem::path& file, std::string_view text) {
  std::ifstream stream(file, std::ios::binary);
  stream.seekg(-std::ssize(text), std::ios::end);
  std::string found(text.size(), '\0');
  return stream.read(found.data(), std::ssize(found)) && found == text;
}

void check_journal_version(const std::filesystem::path& file) {
  if (version_of(file) == kVersion) return;
  fail(ErrorCode::kUnsupported, "its journal is not of version ", kVersion,
       ", and may need a newer drone-feed");
}

RunRecord read_journal(const std::filesystem::path& file, Extent extent) {
  constexpr int kMostOpeningLines = 1000;
  check_journal_version(file);
  RunRecord run;
  std::ifstream stream(file, std::ios::binary);
  const auto apply = [&run](const std::string& line) {
    try {
      apply_entry(entry_in(line), run);
    } catch (const Json::exception&) {
      // It was cut short, or the disk never got it.
    }
  };
  int lines = 0;
  std::string last_point;
  for (std::string line; std::getline(stream, line);) {
    if (extent != Extent::kOutline || lines == 0 || line.starts_with("{\"search\"")) {
      apply(line);
    } else if (line.starts_with("{\"path\"") && line.ends_with('}')) {
      last_point = line;
    }
    ++lines;
    if (extent == Extent::kOpening && (!run.path.empty() || lines == kMostOpeningLines)) break;
  }
  apply(last_point);
  if (stream.bad()) fail(ErrorCode::kIo, "its journal cannot be read");
  if (run.source.empty()) guess_heading(run);
  return run;
}

}  // namespace tpu::feed
