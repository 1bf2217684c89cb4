#include "app/drone-feed/search/search.h"

#include <algorithm>

#include "app/drone-feed/search/runs.h"

namespace tpu::feed {
namespace {

/// The later run's position has the earlier one's views in it already.
void add_later_view(Find& find, const Sighting& later, const LogbookPtr& run) {
  const Sighting earlier = std::exchange(static_cast<Sighting&>(find), later);
  find.first_run = earlier.first_run;
  find.first_seen = earlier.first_seen;
  find.seconds = earlier.seconds;
  find.recording = earlier.recording;
  find.views += earlier.views;
  find.score = std::max(earlier.score, later.score);
  if (earlier.box &&
      (!later.box || later.photo_quality <= earlier.photo_quality * Photo::kMuchBetter)) {
    find.box = earlier.box;
    find.photo_quality = earlier.photo_quality;
  } else if (later.box) {
    find.picture_run = run;
  }
}

void add_flight(Findings& findings, RunRecord& run, std::string name) {
  if (findings.flights.empty()) {
    findings.started = run.started;
    findings.source = run.source;
  }
  findings.searched.add(run.searched);
  findings.flights.push_back({std::move(name), std::move(run.path), run.membership.has_value()});
}

void put_in_order(Findings& findings) {
  findings.dismissed = std::erase_if(
      findings.finds, [](const Find& find) { return find.verdict == Verdict::kDismissed; });
  std::ranges::stable_partition(
      findings.finds, [](const Find& find) { return find.verdict == Verdict::kConfirmed; });
}

}  // namespace

std::string picture_folder_of(const Logbook& run) {
  return (run.run_number() ? run_folder_name(run.run_number()) : run.alias()) + '/';
}

Findings findings_of(RunRecord run) {
  Findings findings;
  add_flight(findings, run, "");
  for (auto& [id, sighting] : run.sightings)
    findings.finds.push_back({std::move(sighting), std::to_string(id)});
  put_in_order(findings);
  return findings;
}

// A Pi has no clock of its own, and a path has the GPS's time.
UtcTime start_of(const Findings& findings) {
  for (const Findings::Flight& flight : findings.flights) {
    if (!flight.path.empty()) return flight.path.front().time;
  }
  return findings.started;
}

LogbookPtr Search::run_named(std::string_view name) const {
  const auto found = std::ranges::find_if(
      runs, [&](const LogbookPtr& run) { return run->name() == name || run->alias() == name; });
  return found == runs.end() ? nullptr : *found;
}

std::vector<int> Search::ids() const {
  std::set<int> all;
  for (const LogbookPtr& run : runs) std::ranges::copy(run->ids(), std::inserter(all, all.end()));
  return {all.begin(), all.end()};
}

std::vector<Find> Search::numbered(int id) const {
  std::vector<Find> finds;
  for (const LogbookPtr& run : runs) {
    std::optional<Sighting> sighting = run->find(id);
    if (!sighting) continue;
    if (!sighting->first_run) sighting->first_run = run->run_number();
    if (const auto same = std::ranges::find(finds, sighting->first_run, &Find::first_run);
        same != finds.end()) {
      add_later_view(*same, *sighting, run);
    } else {
      finds.push_back({*sighting, std::to_string(id), run->name(), sighting->box ? run : nullptr});
    }
  }
  for (Find& find : finds) {
    if (finds.size() > 1) find.name = find.run + '-' + find.name;
  }
  return finds;
}

Findings Search::findings(const std::string& folder) const {
  Findings findings{.map_files = "search.*", .maps_searched_ground = true};
  for (const LogbookPtr& run : runs) {
    Logbook::Cursor cursor = run->past_sightings();
    RunRecord record = run->read(cursor);
    if (run->has_begun()) add_flight(findings, record, run->name());
  }
  for (const int id : ids()) {
    for (Find& find : numbered(id)) {
      if (find.picture_run) find.picture_folder = folder + picture_folder_of(*find.picture_run);
      findings.finds.push_back(std::move(find));
    }
  }
  put_in_order(findings);
  return findings;
}

std::vector<LogbookPtr> Search::judge(const Logbook& run, int id, Verdict verdict) const {
  const std::optional<Sighting> sighting = run.find(id);
  if (!sighting) return {};
  const int first = sighting->first_run ? sighting->first_run : run.run_number();
  std::vector<LogbookPtr> judged;
  for (const LogbookPtr& other : runs) {
    if (other->judge(id, verdict, other->run_number() == first ? 0 : first))
      judged.push_back(other);
  }
  return judged;
}

}  // namespace tpu::feed
