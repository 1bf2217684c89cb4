#include "app/drone-feed/search/runs.h"

#include <iomanip>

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

std::string run_folder_name(int run) { return concat(std::setfill('0'), std::setw(4), run); }

fs::path Runs::path_of(int run) const { return folder / run_folder_name(run); }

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

void Runs::make_folder() const {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail_to_store(folder, error.value());
  if (access(folder.c_str(), W_OK) != 0) fail_to_store(folder, errno);
}

}  // namespace tpu::feed
