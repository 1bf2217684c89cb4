#include "app/drone-feed/search/earlier_runs.h"

#include <algorithm>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/search/journal.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/run_folder.h"

namespace tpu::feed {

namespace fs = std::filesystem;

EarlierRuns::EarlierRuns(const Runs& runs, const fs::path& own) {
  for (const int number : runs.numbers()) {
    if (const fs::path path = runs.path_of(number); path != own) take_over(path);
  }
}

void EarlierRuns::take_over(const fs::path& path) {
  try {
    const fs::path journal = path / kJournalFile;
    check_journal_version(journal);
    std::optional<RunFolder> run = RunFolder::open(path);
    if (!run) return;
    if (!journal_ends_with(journal, kJournalEnd) || !fs::exists(path / kReportFile)) {
      run->save_maps(read_journal(journal));
      run->append(kJournalEnd);
      say("Sightings: made the map files and the report of the earlier run ", path.string());
    }
    runs_.push_back({path, run->bytes()});
    bytes_ += run->bytes();
  } catch (const std::exception& error) {
    warn("leaving the run ", path.string(), " as it is: ", error.what());
  }
}

bool EarlierRuns::free_some(uint64_t cap_bytes) {
  uint64_t thinned_bytes = 0;
  for (const Run& run : runs_) thinned_bytes += run.state == State::kThinned ? run.bytes : 0;
  auto run = std::ranges::find(runs_, State::kWhole, &Run::state);
  if (run == runs_.end() || thinned_bytes > cap_bytes / 2) {
    run = std::ranges::find(runs_, State::kThinned, &Run::state);
  }
  if (run == runs_.end()) return false;
  bytes_ -= run->bytes;
  try {
    shrink(*run);
  } catch (const Error& error) {
    run->state = State::kKept;
    warn("leaving the run ", run->path.string(), " as it is: ", error.what());
  }
  bytes_ += run->bytes;
  return true;
}

// The journal is read each time, under the folder's lock, as a verdict may have come meanwhile.
void EarlierRuns::shrink(Run& run) {
  const State before = std::exchange(run.state, State::kKept);
  if (!is_journal(run.path / kJournalFile)) {
    run.bytes = 0;
    return;
  }
  std::optional<RunFolder> folder = RunFolder::open(run.path);
  if (!folder) return;
  RunRecord record = read_journal(run.path / kJournalFile);
  bool is_decided = false, loses_pictures = false;
  std::set<int> pictured;
  for (auto& [id, sighting] : record.sightings) {
    is_decided |= sighting.is_decided();
    if (sighting.keeps_its_pictures()) {
      pictured.insert(id);
    } else if (folder->has_photo(id)) {
      loses_pictures = true;
      sighting.box.reset();
    }
  }
  if (before == State::kThinned && !is_decided) {
    folder->erase();
    run.bytes = 0;
    return say("Sightings: deleted the run ", run.path.string(),
               ", which had no verdict or mark, to stay within sightings.max_megabytes");
  }
  // The files stop naming the pictures before those go.
  if (loses_pictures) {
    folder->save_maps(std::move(record));
    say("Sightings: deleted the unconfirmed pictures of ", run.path.string(),
        ", to stay within sightings.max_megabytes");
  }
  folder->keep_photos_of(pictured);
  run.bytes = folder->bytes();
  if (!is_decided) run.state = State::kThinned;
}

}  // namespace tpu::feed
