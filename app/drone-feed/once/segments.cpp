#include "app/drone-feed/once/segments.h"

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/outputs/recordings.h"
#include "app/drone-feed/outputs/segment_log.h"
#include "app/drone-feed/outputs/segment_store.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

void survey_log(Segment& segment, const fs::path& log, const FlightSettings& flight) try {
  std::optional<UtcTime> by_aircraft;
  LogPlayer player({log}, choice_of(flight), [&](Nanoseconds time, const reading::Reading& one) {
    segment.has_position |= std::holds_alternative<reading::Position>(one);
    const auto* clock = std::get_if<reading::Clock>(&one);
    if (clock && !by_aircraft) by_aircraft = clock->utc - floor<UtcTime::duration>(time);
  });
  player.play_until(Nanoseconds::max());
  const mavlink::LogSummary& summary = player.summary();
  if (!summary.start) fail(ErrorCode::kIo, "it holds no MAVLink packets");
  if (summary.is_cut_short || summary.damaged_bytes > 0) {
    warn(log.string(), " is cut short or damaged, as by a loss of power. The rest of it is used");
  }
  if (player.vehicle().is_crowded())
    warn("in ", log.string(), ' ', player.vehicle().aircraft_advice());
  segment.log = log;
  segment.length = summary.length;
  segment.has_clock = by_aircraft.has_value();
  segment.start = by_aircraft.value_or(*summary.start);
  if (!player.own()) return;
  segment.first_frame = player.own()->start();
  segment.notes = player.own()->notes();
} catch (const Error& error) {
  warn(log.string(), " is not used: ", error.what());
}

// A Pi starts with the wrong time, which the aircraft or the network may set later in the run.
void share_best_clock(std::span<Segment> run) {
  const auto timed = std::ranges::find_if(run, &Segment::has_clock);
  const Segment& best = timed == run.end() ? run.back() : *timed;
  for (Segment& segment : run) {
    if (segment.has_clock || &segment == &best) continue;
    segment.start = best.start + floor<UtcTime::duration>(*segment.first_frame - *best.first_frame);
  }
}

// Programs may share a folder, and their numbers then alternate.
void gather_runs(std::vector<Segment>& segments) {
  for (auto first = segments.begin(); first != segments.end();) {
    const auto end = std::stable_partition(
        first + 1, segments.end(), [&](const Segment& other) { return first->is_of_run(other); });
    share_best_clock({first, end});
    first = end;
  }
}

void tell_of(const std::vector<Segment>& segments, const FlightSettings& flight) {
  const auto tell = [&](const auto& test, const char* what) {
    const auto count = std::ranges::count_if(segments, test);
    if (count == 0) return;
    warn(count == std::ssize(segments)
             ? "the recording"
             : concat("part of the recording (", count, " of ", segments.size(), " segments)"),
         what);
  };
  tell([](const Segment& one) { return mavlink::note_of(one.notes, kOverlayNote) != 0; },
       " has the overlay burned in, whose boxes can hide objects or be taken for them. Fly with "
       "overlay = false under [record]");
  tell([](const Segment& one) { return !one.first_frame; },
       " may have boxes burned in, as no log of drone-feed's says otherwise");
  if (!flight.telemetry.file.empty()) return;
  tell([](const Segment& one) { return one.log.empty(); },
       " has no .tlog beside it, so nothing there gets a position. Give --telemetry a ground "
       "station's log");
  tell([](const Segment& one) { return !one.log.empty() && !one.has_position; },
       " was made with no telemetry or no GPS fix, so nothing there gets a position");
}

}  // namespace

bool Segment::is_of_run(const Segment& other) const {
  return first_frame && other.first_frame &&
         mavlink::note_of(notes, kRunNote) == mavlink::note_of(other.notes, kRunNote);
}

std::vector<Segment> find_segments(const fs::path& source, const FlightSettings& flight) {
  std::vector<fs::path> videos = {source};
  if (fs::is_directory(source)) {
    videos.clear();
    for (const auto& [name, bytes] : Recordings{source}.list()) videos.push_back(source / name);
    std::ranges::reverse(videos);
  }
  if (videos.empty()) {
    fail(ErrorCode::kNotFound, "the source ", source.string(),
         " is a folder with none of drone-feed's recordings, whose names are "
         "feed-NUMBER-DATE-TIME.ts. Name the folder that --record wrote, or one video");
  }
  std::vector<Segment> segments;
  for (const fs::path& video : videos) {
    Segment& segment = segments.emplace_back(Segment{.video = video});
    segment.start = time_in_name(video.filename());
    const fs::path log = fs::path(video).replace_extension(kLogEnding);
    if (fs::exists(log)) survey_log(segment, log, flight);
  }
  gather_runs(segments);
  tell_of(segments, flight);
  return segments;
}

}  // namespace tpu::feed
