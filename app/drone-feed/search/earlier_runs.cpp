#include "app/drone-feed/search/earlier_runs.h"

#include <algorithm>
#include <iomanip>
#include <mutex>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/search/journal.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/run_folder.h"

namespace tpu::feed {

namespace fs = std::filesystem;

fs::path run_path(const fs::path& folder, int number) {
  return folder / concat(std::setfill('0'), std::setw(4), number);
}

std::vector<int> list_runs(const fs::path& folder) {
  std::vector<int> numbers;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) {
    const std::string name = entry.path().filename();
    guint64 number = 0;
    if (g_ascii_string_to_unsigned(name.c_str(), 10, 1, 999'999'999, &number, nullptr) &&
        entry.path() == run_path(folder, static_cast<int>(number)) &&
        is_journal(entry.path() / kJournalFile)) {
      numbers.push_back(static_cast<int>(number));
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

bool judge_stored(const fs::path& run, int id, Verdict verdict) {
  static std::mutex one_at_a_time;  // as the folder's lock is not waited for
  const std::lock_guard lock(one_at_a_time);
  if (!is_journal(run / kJournalFile)) return false;
  std::optional<RunFolder> folder = RunFolder::open(run);
  if (!folder) fail(ErrorCode::kIo, "a program is writing that run. Try again, or use its page");
  RunRecord record = read_journal(run / kJournalFile);
  if (!record.sightings.contains(id)) return false;
  record.sightings[id].verdict = verdict;
  folder->append(journal_lines({.sightings = {*record.sightings.find(id)}}));
  try {
    folder->save_maps(std::move(record));
    folder->append(kJournalEnd);
  } catch (const Error& error) {
    warn("the map files of ", run.string(), " lack a verdict until the next start: ", error.what());
  }
  return true;
}

EarlierRuns::EarlierRuns(const fs::path& folder, const fs::path& own) {
  for (const int number : list_runs(folder)) {
    if (const fs::path path = run_path(folder, number); path != own) take_over(path);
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
