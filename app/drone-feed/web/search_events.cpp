#include "app/drone-feed/web/search_events.h"

#include <sstream>

#include "app/common/json.h"
#include "app/drone-feed/search/journal.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

/// Between two parts, the video has its turn.
constexpr size_t kMostSightingsAtOnce = 100, kMostPointsAtOnce = 300;
/// The plan's origin is a whole number of these to a degree, so that an id can hold it.
constexpr double kOriginSteps = 100;

std::string names_of(const Search& search) {
  std::string names;
  for (const LogbookPtr& run : search.runs) names += run->alias() + run->name();
  return names;
}

std::string key_of(const std::string& run, int id) {
  return concat("api/runs/", run, "/sightings/", id);
}

Json entry_for(const Find& find, const std::function<PlanView::Spot(Place)>& spot) {
  Json entry = journal_entry(find);
  for (const char* unused : {"sighting", "seconds", "picture_quality", "likeness", "first_run"})
    entry.erase(unused);
  entry["key"] = key_of(find.run, find.id);
  entry["name"] = find.name;
  entry["run"] = find.run;
  if (find.place) entry["spot"] = spot(*find.place);
  if (find.seen_from) entry["seen_from_spot"] = spot(*find.seen_from);
  if (find.picture_run) {
    const std::string folder = "runs/" + picture_folder_of(*find.picture_run);
    const std::string version = concat("?v=", std::lround(find.photo_quality * 1e5));
    entry["crop"] = folder + crop_file(find.id) + version;
    entry["around"] = folder + surroundings_file(find.id) + version;
  }
  return entry;
}

}  // namespace

SearchEvents::SearchEvents(SearchPtr search, const std::string& last_id)
    : search_(std::move(search)), names_(names_of(*search_)) {
  for (const LogbookPtr& run : search_->runs) cursors_.push_back(run->past_sightings());
  resume(last_id);
  if (!is_resumed_) backlog_ = search_->ids();
}

bool SearchEvents::follows(const SearchPtr& search) const { return names_of(*search) == names_; }

// Of the runs before the last, only verdicts change, and seldom while a page is away.
std::string SearchEvents::stamp() const {
  std::string facts = names_;
  for (size_t i = 0; i + 1 < cursors_.size(); ++i) facts += concat(' ', cursors_[i].revision);
  return std::to_string(g_str_hash(facts.c_str()));
}

std::string SearchEvents::id() const {
  if (has_more_) return "";
  const auto [revision, path_points, strips] = cursors_.back();
  std::string id = concat(stamp(), '.', revision, '.', path_points, '.', strips);
  if (!plan_) return id;
  return concat(id, '.', std::lround(plan_->origin.latitude * kOriginSteps), '.',
                std::lround(plan_->origin.longitude * kOriginSteps));
}

void SearchEvents::resume(const std::string& last_id) {
  std::istringstream fields(last_id);
  std::string known;
  Logbook::Cursor last;
  char dot = 0;
  is_resumed_ = std::getline(fields, known, '.') && known == stamp() &&
                fields >> last.revision >> dot >> last.path_points >> dot >> last.strips;
  if (!is_resumed_) return;
  if (int north = 0, east = 0; fields >> dot >> north >> dot >> east)
    plan_ = PlanView{{north / kOriginSteps, east / kOriginSteps}};
  for (size_t i = 0; i < cursors_.size(); ++i) {
    Logbook::Cursor whole = {UINT64_MAX};
    std::vector<Strip> strips = search_->runs[i]->read(whole).searched;
    whole.revision = cursors_[i].revision;
    cursors_[i] = i + 1 < cursors_.size() ? whole : last;
    strips.resize(std::min(strips.size(), cursors_[i].strips));
    area_ += searched_.add(strips).square_metres();
  }
  has_more_ = false;
}

PlanView::Spot SearchEvents::spot(Place place) {
  if (!plan_) {
    plan_ = PlanView{{std::round(place.latitude * kOriginSteps) / kOriginSteps,
                      std::round(place.longitude * kOriginSteps) / kOriginSteps}};
  }
  return plan_->spot(place);
}

std::string SearchEvents::next(const std::optional<Place>& aircraft) {
  const bool is_backlog = !backlog_.empty();
  const size_t left = backlog_.size() - std::min(backlog_.size(), kMostSightingsAtOnce);
  std::vector<int> ids(backlog_.rbegin(), backlog_.rend() - left);
  backlog_.resize(left);
  has_more_ = left > 0;

  Json withdrawn = Json::array(), paths = Json::array(), runs = Json::array(),
       uncovered = Json::array(), sightings = Json::array();
  Coverage fresh;
  for (size_t i = 0; i < cursors_.size(); ++i) {
    const Logbook& run = *search_->runs[i];
    const RunRecord changes = run.read(cursors_[i], kMostPointsAtOnce);
    has_more_ |= run.has_more(cursors_[i]);
    for (const auto& [id, sighting] : changes.sightings) ids.push_back(id);
    for (const int id : changes.withdrawn) withdrawn.push_back(key_of(run.name(), id));
    Json spots = Json::array();
    for (const PathPoint& point : changes.path) spots.push_back(spot(point.place));
    if (!spots.empty()) paths.push_back({{"run", run.name()}, {"spots", std::move(spots)}});
    fresh.add(searched_.add(changes.searched).strips());
    runs.push_back(run.name());
    if (run.is_loaded() && !changes.membership) uncovered.push_back(run.name());
  }
  for (const int id : ids) {
    for (const Find& find : search_->numbered(id))
      sightings.push_back(entry_for(find, std::bind_front(&SearchEvents::spot, this)));
  }
  area_ += fresh.square_metres();
  return json_text({{"aircraft", aircraft ? Json(spot(*aircraft)) : Json()},
                    {"sightings", std::move(sightings)},
                    {"withdrawn", std::move(withdrawn)},
                    {"paths", std::move(paths)},
                    {"searched", plan_ ? plan_->draw(fresh) : ""},
                    {"area_m2", std::llround(area_)},
                    {"runs", std::move(runs)},
                    {"runs_without_coverage", std::move(uncovered)},
                    {"is_backlog", is_backlog},
                    {"more", has_more_}});
}

}  // namespace tpu::feed
