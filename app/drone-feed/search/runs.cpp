#include "app/drone-feed/search/runs.h"

#include <iomanip>
#include <mutex>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/search/journal.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/run_folder.h"
#include "plugins/vision/folder.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

Runs::Entry summarise(const fs::path& folder) {
  std::error_code unreadable;
  Runs::Entry run{.name = folder.filename(),
                  .has_report = fs::exists(folder / kReportFile, unreadable)};
  try {
    const RunRecord opening = read_journal(folder / kJournalFile, Extent::kOpening);
    run.started = opening.path.empty() ? opening.started : opening.path.front().time;
    run.source = opening.source;
  } catch (const Error&) {
    // It is of another version, and its files can still be fetched.
  }
  return run;
}

}  // namespace

Keys SightingSettings::keys() {
  return section(
      "sightings",
      {setting::path("folder", folder,
                     "Keep each run's sightings, map files and report in a numbered folder here"),
       setting::list("classes", classes,
                     "Which classes become sightings; unset, all that are detected. With no "
                     "folder, there are only alerts"),
       setting::whole("max_megabytes", max_megabytes, {1, 999999},
                      "The cap on the folder's runs, which only verdicts and marks may pass")},
      {{"--sightings", "folder", "DIR", "Keep what is seen here, with map files and a report"}});
}

fs::path Runs::path_of(int run) const {
  return folder / concat(std::setfill('0'), std::setw(4), run);
}

std::vector<int> Runs::numbers() const {
  std::vector<int> numbers;
  std::error_code missing;
  for (const auto& entry : vision::list_folder(folder, missing)) {
    const std::string name = entry.path().filename();
    guint64 number = 0;
    if (g_ascii_string_to_unsigned(name.c_str(), 10, 1, 999'999'999, &number, nullptr) &&
        entry.path() == path_of(static_cast<int>(number)) &&
        is_journal(entry.path() / kJournalFile)) {
      numbers.push_back(static_cast<int>(number));
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<Runs::Entry> Runs::list() const {
  std::vector<Entry> found;
  for (const int number : numbers()) found.push_back(summarise(path_of(number)));
  std::ranges::reverse(found);
  return found;
}

std::shared_ptr<OpenFile> Runs::open(int run, const std::string& file) const {
  const bool is_ours =
      !folder.empty() && is_file_of_a_run(file) && is_journal(path_of(run) / kJournalFile);
  return is_ours ? open_within(folder, path_of(run).filename() / file) : nullptr;
}

bool Runs::judge(int run, int id, Verdict verdict) const {
  static std::mutex one_at_a_time;  // as the folder's lock is not waited for
  const std::lock_guard lock(one_at_a_time);
  const fs::path path = path_of(run);
  if (!is_journal(path / kJournalFile)) return false;
  std::optional<RunFolder> files = RunFolder::open(path);
  if (!files) fail(ErrorCode::kIo, "a program is writing that run. Try again, or use its page");
  RunRecord record = read_journal(path / kJournalFile);
  if (!record.sightings.contains(id)) return false;
  record.sightings[id].verdict = verdict;
  files->append(journal_lines({.sightings = {*record.sightings.find(id)}}));
  try {
    files->save_maps(std::move(record));
    files->append(kJournalEnd);
  } catch (const Error& error) {
    warn("the map files of ", path.string(),
         " lack a verdict until the next start: ", error.what());
  }
  return true;
}

}  // namespace tpu::feed
