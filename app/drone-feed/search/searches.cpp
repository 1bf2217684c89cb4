#include "app/drone-feed/search/searches.h"

#include <algorithm>

#include "app/drone-feed/base/inbox.h"
#include "app/drone-feed/search/journal.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr double kFurthestMetres = 5000;
/// A search through the night goes on past midnight.
constexpr auto kLongestNightPause = 4h;
/// Of a search that a restart goes on with, as all of it is read and held.
constexpr size_t kMostRuns = 100;
constexpr int kMostResumedSightings = 20'000;
constexpr auto kOverdue = 3s;

/// By the sun, as no time zone is known.
auto day_at(Place place, UtcTime time) {
  return floor<std::chrono::days>(time + std::chrono::minutes(std::lround(place.longitude * 4)));
}

/// A journal that names no search goes by its source.
bool is_of_a_kind(const RunRecord& stored, Membership::Kind kind, const std::string& source) {
  return stored.membership ? stored.membership->kind == kind : stored.source == source;
}

}  // namespace

void Searches::Whereabouts::add(const RunRecord& run) {
  for (const PathPoint& point : run.path) places.push_back(point.place);
  if (!run.path.empty() && (!run.membership || run.membership->has_gps_time))
    time = run.path.back().time;
}

std::optional<std::string> Searches::Whereabouts::is_far_from(const Whereabouts& other) const {
  if (places.empty() || other.places.empty()) return std::nullopt;
  const Place here = places.back();
  const auto is_near = [&](Place there) {
    return step_between(here, there).length() < kFurthestMetres;
  };
  if (std::ranges::none_of(other.places, is_near)) return "another place";
  if (time && other.time && day_at(here, *time) != day_at(here, *other.time) &&
      abs(*time - *other.time) > kLongestNightPause) {
    return "another day";
  }
  return std::nullopt;
}

// In the order of their last runs.
std::vector<Searches::Stored> Searches::index(const Runs& runs, int except) {
  std::vector<Stored> searches;
  for (const int number : runs.numbers()) {
    if (number == except) continue;
    RunRecord run;
    try {
      run = read_journal(runs.path_of(number) / kJournalFile, Extent::kOutline);
    } catch (const Error&) {
      continue;  // the keeper warns of it
    }
    Whereabouts own;
    own.add(run);
    const int named = run.membership ? run.membership->search : number;
    auto found = std::ranges::find(searches, named, &Stored::number);
    if (!run.membership && !searches.empty()) {
      const Stored& before = searches.back();
      if (!before.last.membership && before.last.source == run.source &&
          !own.is_far_from(before.whereabouts)) {
        found = searches.end() - 1;
      }
    }
    if (found == searches.end()) {
      searches.push_back({named});
    } else {
      std::rotate(found, found + 1, searches.end());
    }
    searches.back().runs.push_back(number);
    searches.back().whereabouts.add(run);
    searches.back().last = std::move(run);
  }
  return searches;
}

SearchPtr Searches::load(const Runs& runs, const Stored& stored) {
  Search search{.number = stored.number};
  for (const int number : stored.runs) {
    const std::string name = std::to_string(number);
    if (const SearchPtr known = holding(name)) {
      search.runs.push_back(known->run_named(name));
      continue;
    }
    const LogbookPtr& run = search.runs.emplace_back(std::make_shared<Logbook>());
    run->set_run_number(number);
    run->load(read_journal(runs.path_of(number) / kJournalFile));
  }
  return std::make_shared<Search>(std::move(search));
}

LogbookPtr Searches::run() const {
  const std::lock_guard lock(mutex_);
  return run_;
}

SearchPtr Searches::present() const {
  const std::lock_guard lock(mutex_);
  return present_;
}

SearchPtr Searches::find(std::string_view run) const {
  if (present_->run_named(run)) return present_;
  const auto found = std::find_if(others_.rbegin(), others_.rend(),
                                  [&](const SearchPtr& search) { return search->run_named(run); });
  return found == others_.rend() ? nullptr : *found;
}

SearchPtr Searches::holding(std::string_view run) const {
  const std::lock_guard lock(mutex_);
  return find(run);
}

SearchPtr Searches::open(const Runs& runs, int run) {
  const std::lock_guard loading(loading_mutex_);
  if (SearchPtr known = holding(std::to_string(run))) return known;
  const std::filesystem::path journal = runs.path_of(run) / kJournalFile;
  if (runs.folder.empty() || !is_journal(journal)) return nullptr;
  check_journal_version(journal);
  for (const Stored& stored : index(runs, 0)) {
    if (std::ranges::find(stored.runs, run) == stored.runs.end()) continue;
    const SearchPtr search = load(runs, stored);
    const std::lock_guard lock(mutex_);
    return others_.emplace_back(search);
  }
  return nullptr;
}

void Searches::review(const Runs& runs, int run) {
  const SearchPtr search = open(runs, run);
  const std::lock_guard lock(mutex_);
  if (search) present_ = search;
}

std::vector<LogbookPtr> Searches::runs_in_memory() const {
  std::vector<LogbookPtr> runs = present_->runs;
  for (const SearchPtr& search : others_) {
    std::ranges::copy_if(search->runs, std::back_inserter(runs), [&](const LogbookPtr& run) {
      return std::ranges::find(runs, run) == runs.end();
    });
  }
  return runs;
}

// The latest stays, for a program that gives one verdict after another.
std::vector<LogbookPtr> Searches::all_runs() {
  const std::lock_guard lock(mutex_);
  const Search* latest = others_.empty() ? nullptr : others_.back().get();
  std::erase_if(others_, [&](const SearchPtr& search) {
    return search.get() != latest && search.use_count() == 1 &&
           std::ranges::all_of(search->runs, &Logbook::is_stored);
  });
  return runs_in_memory();
}

std::vector<LogbookPtr> Searches::judge(std::string_view run, int id, Verdict verdict) {
  const std::lock_guard lock(mutex_);
  const SearchPtr search = find(run);
  return search ? search->judge(*search->run_named(run), id, verdict) : std::vector<LogbookPtr>{};
}

void Searches::set_source(std::string source, Membership::Kind kind) {
  const std::lock_guard lock(mutex_);
  source_ = std::move(source);
  membership_.kind = kind;
  run_->set_membership(membership_);
}

// One that another program is flying is not this one's to go on with.
SearchPtr Searches::load_last(const Runs& runs, Membership::Kind kind, const std::string& source) {
  if (kind == Membership::Kind::kSinglePass) return nullptr;
  std::vector<Stored> stored = index(runs, run()->run_number());
  std::erase_if(stored, [&](const Stored& one) { return !is_of_a_kind(one.last, kind, source); });
  if (stored.empty() || is_being_written(runs.path_of(stored.back().runs.back()) / kJournalFile))
    return nullptr;
  return load(runs, stored.back());
}

void Searches::resume(const Runs& runs) {
  const Subscription turn(this, [this](void* /*searches*/) { has_tried_resuming_ = true; });
  const std::lock_guard loading(loading_mutex_);
  std::unique_lock lock(mutex_);
  if (!may_resume_) return;
  const Membership::Kind kind = membership_.kind;
  const std::string source = source_;
  lock.unlock();
  runs.make_folder();
  const SearchPtr last = load_last(runs, kind, source);
  lock.lock();
  if (!std::exchange(may_resume_, false) || !last) return;
  const std::vector<int> ids = last->ids();
  if (last->runs.size() >= kMostRuns || (!ids.empty() && ids.back() >= kMostResumedSightings)) {
    return say("Search:    a new one, as the last has ", kMostRuns, " runs or ",
               kMostResumedSightings, " sightings");
  }
  go_on_from(*last);
  leave_if_elsewhere();
}

void Searches::go_on_from(const Search& earlier) {
  for (const LogbookPtr& run : earlier.runs) {
    Logbook::Cursor cursor = run->past_sightings();
    earlier_.add(run->read(cursor));
  }
  const std::vector<int> ids = earlier.ids();
  std::map<int, Sighting> known;
  for (const int id : ids) {
    // Of old runs that numbered their sightings apart, the last has the number.
    for (const Find& find : earlier.numbered(id)) known[id] = find;
  }
  run_->inherit(std::move(known), ids.empty() ? 0 : ids.back());
  membership_.search = earlier.number;
  run_->set_membership(membership_);
  Search whole = earlier;
  whole.runs.push_back(run_);
  present_ = std::make_shared<Search>(std::move(whole));
  say("Search:    going on from run ", earlier.runs.back()->name(), ", with ", ids.size(),
      ids.size() == 1 ? " sighting" : " sightings");
}

void Searches::leave_if_elsewhere() {
  const std::optional<std::string> reason = own_.is_far_from(earlier_);
  if (!reason) return;
  Search left = *present_;
  left.runs.pop_back();
  others_.push_back(std::make_shared<Search>(std::move(left)));
  present_ = std::make_shared<Search>(Search{{run_}});
  earlier_ = {};
  membership_.search = 0;
  run_->set_membership(membership_);
  run_->inherit({}, 0);
  say("Search:    a new one, as the GPS shows ", *reason);
}

void Searches::note_fix(Place place, std::optional<UtcTime> gps_time) {
  const std::lock_guard lock(mutex_);
  if (!own_.places.empty() && (own_.time || !gps_time)) return;
  if (own_.places.empty()) own_.places = {place};
  own_.time = gps_time;
  membership_.has_gps_time = gps_time.has_value();
  run_->set_membership(membership_);
  leave_if_elsewhere();
}

// It begins at once, and so is kept even if no frame comes before the power goes.
void Searches::begin_another() {
  const std::lock_guard lock(mutex_);
  may_resume_ = false;
  earlier_ = own_ = {};
  membership_ = {.kind = membership_.kind};
  run_ = std::make_shared<Logbook>();
  run_->set_membership(membership_);
  run_->begin(system_time(), source_);
  others_.push_back(std::exchange(present_, std::make_shared<Search>(Search{{run_}})));
  say("Search:    a new one, as the pilot asked");
}

void Searches::open_entries() {
  const std::lock_guard lock(mutex_);
  takes_entries_ = true;
}

void Searches::close_entries() {
  const std::lock_guard lock(mutex_);
  takes_entries_ = false;
  closed_.notify_all();
}

void Searches::await_last_entry() const {
  std::unique_lock lock(mutex_);
  closed_.wait(lock, [this] { return !takes_entries_; });
}

void Searches::describe(Status& status) const {
  const std::lock_guard lock(mutex_);
  for (const LogbookPtr& run : runs_in_memory()) status.unsaved += run->unsaved(kOverdue).size();
  if (status.unsaved == 0) return;
  status.faults.push_back(
      {"UNSAVED", concat(status.unsaved, status.unsaved == 1 ? " sighting is" : " sightings are",
                         " only in memory. Download the search under Files before you stop")});
}

void Searches::report_losses(const std::string& folder) const {
  size_t lost = 0, decided = 0;
  const std::lock_guard lock(mutex_);
  for (const LogbookPtr& run : runs_in_memory()) {
    for (const int id : run->unsaved()) {
      ++lost;
      const auto sighting = run->find(id);
      if (!sighting || !sighting->is_decided()) continue;
      ++decided;
      std::string line = journal_lines({.sightings = {{id, *sighting}}});
      line.pop_back();
      print_error(concat("not saved: ", line, run == run_ ? "" : " in run " + run->name()));
    }
  }
  if (lost == 0) return;
  fail(ErrorCode::kIo, lost, lost == 1 ? " sighting was" : " sightings were", " lost, ", decided,
       " with a verdict or a mark, as ", folder, " did not take them");
}

}  // namespace tpu::feed
