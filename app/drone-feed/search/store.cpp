#include "app/drone-feed/search/store.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/search/journal.h"
#include "app/drone-feed/search/map_files.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

/// About what the map files and the report take: with nothing in them, and for each entry.
constexpr uint64_t kEmptyMapBytes = 5000, kSightingMapBytes = 2000, kPointMapBytes = 300;

fs::path made_writable(fs::path folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail_to_store(folder, error.value());
  if (access(folder.c_str(), W_OK) != 0) fail_to_store(folder, errno);
  return folder;
}

}  // namespace

SightingStore::SightingStore(fs::path folder, uint64_t cap_bytes, Logbook& logbook,
                             Progress& progress)
    : runs_{made_writable(std::move(folder))},
      cap_bytes_(cap_bytes),
      logbook_(logbook),
      progress_(progress),
      earlier_(runs_, progress.run) {}

void SightingStore::open_run() {
  std::error_code error;
  if (progress_.run.empty() || !fs::is_directory(progress_.run, error)) {
    const std::vector<int> runs = runs_.numbers();
    int number = runs.empty() ? 1 : runs.back() + 1;
    while (!fs::create_directory(runs_.path_of(number), error)) {
      if (error && error != std::errc::file_exists) fail_to_store(runs_.folder, error.value());
      ++number;
    }
    progress_.run = runs_.path_of(number);
    logbook_.set_run_number(number);
  }
  run_ = RunFolder::open(progress_.run);
  if (!run_) fail_to_store(progress_.run, EBUSY);
  if (run_->is_new()) progress_ = {progress_.run};
  has_stale_maps_ = true;
}

// False if this run alone would pass the cap. What earlier runs must keep does not stop it.
bool SightingStore::make_room(uint64_t bytes) {
  const auto own = [&] { return run_->bytes() + bytes + kEmptyMapBytes + promised_bytes_; };
  while (earlier_.bytes() + own() > cap_bytes_ && earlier_.free_some(cap_bytes_)) continue;
  // The present flight's pictures always have half of the cap.
  const uint64_t room = cap_bytes_ - std::min(earlier_.bytes(), cap_bytes_ / 2);
  while (own() > room && delete_a_photo()) continue;
  if (earlier_.bytes() + own() > cap_bytes_) {
    warn(runs_.folder.string(),
         " has outgrown sightings.max_megabytes, as verdicts and marks are never ",
         "deleted. Raise it, or move old runs away");
  }
  return own() <= cap_bytes_;
}

// The dismissed go first, and then the oldest.
bool SightingStore::delete_a_photo() {
  std::set<int>& pictured = progress_.pictured;
  const std::set<int> dismissed = logbook_.dismissed();
  for (const std::set<int>* ids : {&dismissed, &std::as_const(pictured)}) {
    for (const int id : *ids) {
      if (!pictured.contains(id)) continue;
      if (const auto sighting = logbook_.find(id); sighting && sighting->keeps_its_pictures())
        continue;
      warn("the oldest unconfirmed pictures of this run are being deleted. Raise ",
           "sightings.max_megabytes");
      run_->delete_photo(id);
      pictured.erase(id);
      has_stale_maps_ = true;
      return true;
    }
  }
  return false;
}

void SightingStore::save_changes() {
  if (!logbook_.has_begun()) return;
  if (!run_) open_run();
  if (!run_->is_in_place()) {
    fail(ErrorCode::kIo, progress_.run.string(), " has gone. Check the disk");
  }
  Logbook::Cursor cursor = progress_.cursor;
  RunRecord changes = logbook_.read(cursor);
  const UtcTime::duration step = changes.started - progress_.started;
  const std::string opening = run_->is_new()        ? journal_heading(changes)
                              : step != step.zero() ? journal_clock_step(step)
                                                    : "";
  if (opening.empty() && changes.is_empty()) return;
  for (const auto& [id, sighting] : changes.sightings) {
    if (sighting.is_decided()) progress_.decided.insert(id);
  }
  std::string lines = journal_lines(changes);
  const uint64_t growth =
      changes.sightings.size() * kSightingMapBytes + changes.path.size() * kPointMapBytes;
  progress_.is_full = progress_.is_full || !make_room(lines.size() + growth);
  if (progress_.is_full) {
    changes.path.clear();
    std::erase_if(changes.sightings,
                  [&](const auto& entry) { return !progress_.decided.contains(entry.first); });
    lines = journal_lines(changes);
  }
  if (lines.insert(0, opening); !lines.empty()) {
    run_->append(lines);
    promised_bytes_ += growth;
    has_stale_maps_ = true;
  }
  progress_.cursor = cursor;
  progress_.started = changes.started;
  logbook_.note_saved(changes, cursor);
  for (const int id : changes.withdrawn) {
    run_->delete_photo(id);
    progress_.pictured.erase(id);
  }
}

bool SightingStore::save_a_photo() {
  const auto [id, photo] = logbook_.waiting_photo();
  if (!run_ || !photo) return false;
  const bool fits = make_room(photo->crop.size() + photo->surroundings->size());
  const auto sighting = logbook_.find(id);
  if (sighting && (sighting->keeps_its_pictures() || (fits && !progress_.is_full))) {
    run_->save_photo(id, *photo);
    if (!sighting->is_mark()) progress_.pictured.insert(id);
    has_stale_maps_ = true;
  }
  logbook_.photo_is_done(id, photo);
  return true;
}

uint64_t SightingStore::save_maps() {
  Logbook::Cursor whole;
  RunRecord run =
      progress_.is_full ? read_journal(progress_.run / kJournalFile) : logbook_.read(whole);
  mapped_sightings_ = shown_sightings(run).size();
  const uint64_t bytes = run_->save_maps(std::move(run));
  has_stale_maps_ = false;
  promised_bytes_ = 0;
  return bytes;
}

std::optional<size_t> SightingStore::finish() {
  save_changes();
  if (!run_) return std::nullopt;
  while (save_a_photo()) continue;
  save_maps();
  run_->append(kJournalEnd);
  return mapped_sightings_;
}

void report_losses(const Logbook& logbook, const std::string& folder) {
  const std::vector<int> lost = logbook.unsaved();
  if (lost.empty()) return;
  RunRecord decided;
  for (const int id : lost) {
    if (const auto sighting = logbook.find(id); sighting && sighting->is_decided()) {
      decided.sightings[id] = *sighting;
    }
  }
  std::istringstream lines(journal_lines(decided));
  for (std::string line; std::getline(lines, line);) print_error("not saved: " + line);
  fail(ErrorCode::kIo, lost.size(), lost.size() == 1 ? " sighting was" : " sightings were",
       " lost, ", decided.sightings.size(), " with a verdict or a mark, as ", folder,
       " did not take them");
}

}  // namespace tpu::feed
