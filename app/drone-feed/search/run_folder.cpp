#include "app/drone-feed/search/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "app/drone-feed/base/files.h"
#include "app/drone-feed/search/journal.h"
#include "app/drone-feed/search/map_files.h"
#include "plugins/vision/folder.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUnfinishedFile = "unfinished";

/// Makes a new name in the folder last through a loss of power.
void sync_folder(const fs::path& folder) {
  fsync(Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).get());
}

}  // namespace

bool is_file_of_a_run(const std::string& name) {
  return matches(
      R"(^(journal\.jsonl|sightings\.(geojson|kml|gpx)|searched\.geojson|report\.html|pictures/\d+(-around)?\.jpg|unfinished)$)",
      name);
}

void fail_to_store(const fs::path& folder, int cause) {
  fail_to_write("keep sightings in " + folder.string(), cause, "sightings.max_megabytes");
}

std::optional<RunFolder> RunFolder::open(const fs::path& path) {
  Descriptor journal(
      ::open((path / kJournalFile).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!journal) fail_to_store(path, errno);
  if (flock(journal.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return std::nullopt;
  return RunFolder(path, std::move(journal));
}

RunFolder::RunFolder(fs::path path, Descriptor journal)
    : path_(std::move(path)), journal_(std::move(journal)) {
  for (const std::string folder : {"", "pictures/"}) {
    std::error_code missing;
    for (const auto& entry : vision::list_folder(path_ / folder, missing)) {
      const std::string name = folder + entry.path().filename().string();
      if (is_file_of_a_run(name) && entry.is_regular_file()) {
        bytes_ += sizes_[name] = entry.file_size();
      }
    }
  }
  if (!is_new() && !journal_ends_with(path_ / kJournalFile, "\n")) append("\n");
}

uint64_t RunFolder::journal_bytes() const { return lseek(journal_.get(), 0, SEEK_END); }

bool RunFolder::is_in_place() const { return is_still_at(journal_, path_ / kJournalFile); }

void RunFolder::append(std::string_view lines) {
  const bool is_first = is_new();
  if (const int cause = write_whole(journal_.get(), lines)) fail_to_store(path_, cause);
  bytes_ += lines.size();
  sizes_[kJournalFile] += lines.size();
  if (fdatasync(journal_.get()) != 0) fail_to_store(path_, errno);
  if (!is_first) return;
  sync_folder(path_);
  sync_folder(path_.parent_path());
}

// A file takes the place of the old one only when all of it is on the disk.
void RunFolder::save(const std::string& name, std::string_view contents) {
  const fs::path unfinished = path_ / kUnfinishedFile;
  remove_file(kUnfinishedFile);
  const Descriptor file(::open(unfinished.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  int cause = file ? write_whole(file.get(), contents) : errno;
  if (!cause && (fdatasync(file.get()) != 0 ||
                 std::rename(unfinished.c_str(), (path_ / name).c_str()) != 0)) {
    cause = errno;
  }
  if (cause) fail_to_store(path_, cause);
  bytes_ += contents.size() - std::exchange(sizes_[name], contents.size());
}

void RunFolder::remove_file(const std::string& name) {
  const auto file = sizes_.extract(name);
  if (!file) return;
  bytes_ -= file.mapped();
  unlink((path_ / file.key()).c_str());
}

void RunFolder::save_photo(int id, const Photo& photo) {
  mkdir((path_ / "pictures").c_str(), 0777);
  save(crop_file(id), photo.crop);
  save(surroundings_file(id), *photo.surroundings);
}

void RunFolder::delete_photo(int id) {
  remove_file(crop_file(id));
  remove_file(surroundings_file(id));
}

void RunFolder::keep_photos_of(const std::set<int>& ids) {
  std::set<std::string> kept;
  for (const int id : ids) kept.insert({crop_file(id), surroundings_file(id)});
  for (const auto& [name, size] : std::map(sizes_)) {
    if (name.ends_with(".jpg") && !kept.contains(name)) remove_file(name);
  }
}

uint64_t RunFolder::save_maps(RunRecord run) {
  for (auto& [id, sighting] : run.sightings) {
    if (!has_photo(id)) sighting.box.reset();
  }
  const Findings findings = findings_of(std::move(run));
  uint64_t total = 0;
  for (const auto& [name, make] : {std::pair("sightings.geojson", &to_geojson),
                                   {"sightings.kml", &to_kml},
                                   {"sightings.gpx", &to_gpx},
                                   {kSearchedFile, &searched_to_geojson},
                                   {kReportFile, &to_report}}) {
    save(name, make(findings));
    total += sizes_[name];
  }
  sync_folder(path_);
  return total;
}

void RunFolder::erase() {
  // The journal goes last, as it is what shows the folder to be ours.
  sizes_.erase(kJournalFile);
  while (!sizes_.empty()) remove_file(std::string(sizes_.begin()->first));
  unlink((path_ / kJournalFile).c_str());
  rmdir((path_ / "pictures").c_str());
  rmdir(path_.c_str());
}

}  // namespace tpu::feed
