#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "app/drone-feed/base/owned.h"
#include "app/drone-feed/search/sighting.h"

namespace tpu::feed {

/// One run's files. While this lives, no other program repairs or deletes them. It throws Error.
class RunFolder {
 public:
  /// The folder must exist. Nothing if another program has it open.
  static std::optional<RunFolder> open(const std::filesystem::path& path);

  /// Returns once the lines are on the disk.
  void append(std::string_view lines);
  void save_photo(int id, const Photo& photo);
  bool has_photo(int id) const { return sizes_.contains(surroundings_file(id)); }
  void delete_photo(int id);
  /// Deletes every photo, but for those of these sightings.
  void keep_photos_of(const std::set<int>& ids);
  /// Writes the map files and the report, and gives their size.
  uint64_t save_maps(RunRecord run);
  /// Deletes the files that a run has, and then its folder unless that holds others.
  void erase();

  const std::filesystem::path& path() const { return path_; }
  uint64_t bytes() const { return bytes_; }
  uint64_t journal_bytes() const;
  bool is_new() const { return journal_bytes() == 0; }
  bool is_in_place() const;

 private:
  RunFolder(std::filesystem::path path, Descriptor journal);
  void save(const std::string& name, std::string_view contents);
  void remove_file(const std::string& name);

  std::filesystem::path path_;
  Descriptor journal_;
  std::map<std::string, uint64_t> sizes_;  // of its files, by their names within the folder
  uint64_t bytes_ = 0;
};

/// By its name within the run's folder.
bool is_file_of_a_run(const std::string& name);

/// With an errno.
[[noreturn]] void fail_to_store(const std::filesystem::path& folder, int cause);

}  // namespace tpu::feed
