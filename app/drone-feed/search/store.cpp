#include "app/drone-feed/search/store.h"

#include <algorithm>
#include <utility>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/search/journal.h"
#include "app/drone-feed/search/map_files.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

/// About what the map files and the report take: with nothing in them, and for each entry.
constexpr uint64_t kEmptyMapBytes = 5000, kSightingMapBytes = 2000, kPointMapBytes = 300,
                   kStripMapBytes = 50;

}  // namespace

SightingStore::SightingStore(fs::path folder, std::optional<uint64_t> cap_bytes, Logbook& logbook,
                             Progress& progress)
    : runs_{std::move(folder)},
      cap_bytes_(cap_bytes.value_or(0)),
      logbook_(logbook),
      progress_(progress) {
  runs_.make_folder();
  if (logbook.run_number()) progress.run = runs_.path_of(logbook.run_number());
  if (cap_bytes) earlier_.emplace(runs_, progress.run);
}

// A run whose folder has gone takes its number again, as later runs name it by that.
void SightingStore::make_run_folder() {
  int number = logbook_.run_number();
  if (const std::vector<int> runs = runs_.numbers(); !number)
    number = runs.empty() ? 1 : runs.back() + 1;
  for (std::error_code error; !fs::create_directory(runs_.path_of(number), error); ++number) {
    if (error && error != std::errc::file_exists) fail_to_store(runs_.folder, error.value());
  }
  progress_.run = runs_.path_of(number);
  logbook_.set_run_number(number);
}

void SightingStore::open_run() {
  if (std::error_code error; !fs::is_directory(progress_.run, error)) make_run_folder();
  run_ = RunFolder::open(progress_.run);
  if (!run_) fail(ErrorCode::kIo, "another program is writing ", progress_.run.string());
  has_stale_maps_ = true;
  if (run_->is_new()) {
    progress_ = {progress_.run};
  } else if (logbook_.is_loaded() && run_->journal_bytes() != progress_.journal_bytes) {
    // Another program may have added to it since it was read.
    RunRecord stored = read_journal(progress_.run / kJournalFile);
    progress_ = {progress_.run, {}, stored.started, stored.membership, run_->journal_bytes()};
    progress_.cursor = logbook_.load(std::move(stored));
  }
}

void SightingStore::append(std::string_view lines) {
  run_->append(lines);
  progress_.journal_bytes = run_->journal_bytes();
}

// False if this run alone would pass the cap. What earlier runs must keep does not stop it.
bool SightingStore::make_room(uint64_t bytes) {
  if (!earlier_) return true;
  const auto own = [&] { return run_->bytes() + bytes + kEmptyMapBytes + promised_bytes_; };
  while (earlier_->bytes() + own() > cap_bytes_ && earlier_->free_some(cap_bytes_)) continue;
  // The present flight's pictures always have half of the cap.
  const uint64_t room = cap_bytes_ - std::min(earlier_->bytes(), cap_bytes_ / 2);
  while (own() > room && delete_a_photo()) continue;
  if (earlier_->bytes() + own() > cap_bytes_) {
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
  std::string opening = run_->is_new()        ? journal_heading(changes)
                        : step != step.zero() ? journal_clock_step(step)
                                              : "";
  if (changes.membership && changes.membership != progress_.membership)
    opening += journal_membership(*changes.membership, logbook_.run_number());
  if (opening.empty() && changes.is_empty()) return;
  for (const auto& [id, sighting] : changes.sightings) {
    if (sighting.is_decided()) progress_.decided.insert(id);
  }
  std::string lines = journal_lines(changes);
  const uint64_t growth = changes.sightings.size() * kSightingMapBytes +
                          changes.path.size() * kPointMapBytes +
                          changes.searched.size() * kStripMapBytes;
  progress_.is_full = progress_.is_full || !make_room(lines.size() + growth);
  if (progress_.is_full) {
    changes.path.clear();
    changes.searched.clear();
    std::erase_if(changes.sightings,
                  [&](const auto& entry) { return !progress_.decided.contains(entry.first); });
    lines = journal_lines(changes);
  }
  if (lines.insert(0, opening); !lines.empty()) {
    append(lines);
    promised_bytes_ += growth;
    has_stale_maps_ = true;
  }
  progress_.cursor = cursor;
  progress_.started = changes.started;
  progress_.membership = changes.membership;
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
  mapped_sightings_ = std::ranges::count_if(
      run.sightings, [](const auto& entry) { return entry.second.verdict != Verdict::kDismissed; });
  const uint64_t bytes = run_->save_maps(std::move(run));
  logbook_.note_mapped();
  has_stale_maps_ = false;
  promised_bytes_ = 0;
  return bytes;
}

std::optional<size_t> SightingStore::finish() {
  save_changes();
  if (!run_) return std::nullopt;
  while (save_a_photo()) continue;
  save_maps();
  append(kJournalEnd);
  return mapped_sightings_;
}

}  // namespace tpu::feed
