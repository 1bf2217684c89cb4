#include "app/drone-feed/web/archive.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "app/drone-feed/outputs/segment_store.h"
#include "app/drone-feed/search/journal.h"
#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/store.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

bool matches(const char* pattern, const std::string& name) {
  return g_regex_match_simple(pattern, name.c_str(), G_REGEX_RAW, GRegexMatchFlags{});
}

Reply no_such_file() {
  return refusal(404, "there is no such file. It may have been deleted to make room");
}

Reply open_within(const fs::path& folder, const fs::path& name, const std::string& save_as) {
  Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for (const fs::path& step : name) {
    opened = Descriptor(
        openat(opened.get(), step.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  }
  struct stat facts {};
  if (fstat(opened.get(), &facts) != 0 || !S_ISREG(facts.st_mode)) return no_such_file();
  return {.type = media_type(name.native()),
          .save_as = save_as,
          .file = std::make_shared<OpenFile>(OpenFile{std::move(opened), facts.st_size})};
}

StoredRun summarise(const fs::path& folder) {
  std::error_code unreadable;
  StoredRun run{.name = folder.filename(),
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

std::vector<StoredRun> Archive::runs() const {
  std::vector<StoredRun> found;
  for (const int number : list_runs(runs_folder)) {
    found.push_back(summarise(run_path(runs_folder, number)));
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<StoredRecording> Archive::recordings() const {
  std::vector<StoredRecording> found;
  std::error_code gone;
  for (const auto& entry : fs::directory_iterator(recordings_folder, gone)) {
    const std::string name = entry.path().filename();
    if (!name.ends_with(".ts") || !matches(kSegmentPattern, name) || entry.is_symlink(gone))
      continue;
    if (const uint64_t bytes = entry.file_size(gone); !gone) found.push_back({name, bytes});
  }
  std::ranges::sort(found, std::greater(), &StoredRecording::name);
  return found;
}

Reply Archive::run_file(const std::string& name) const {
  if (runs_folder.empty() || !matches("^[0-9]{4,9}/", name)) return no_such_file();
  const std::string run = name.substr(0, name.find('/')), file = name.substr(run.size() + 1);
  if (!is_file_of_a_run(file) || !is_journal(runs_folder / run / kJournalFile)) {
    return no_such_file();
  }
  const bool is_shown = file == kReportFile || file.ends_with(".jpg");
  return open_within(runs_folder, name, is_shown ? "" : run + '-' + file);
}

Reply Archive::recording(const std::string& name) const {
  return matches(kSegmentPattern, name) ? open_within(recordings_folder, name, name)
                                        : no_such_file();
}

std::optional<uint64_t> Archive::free_bytes() const {
  std::optional<uint64_t> least;
  for (const fs::path& folder : {runs_folder, recordings_folder}) {
    std::error_code missing;
    const fs::space_info disk = fs::space(folder, missing);
    if (!missing && disk.capacity > 0) {
      least = std::min<uint64_t>(least.value_or(UINT64_MAX), disk.available);
    }
  }
  return least;
}

}  // namespace tpu::feed
