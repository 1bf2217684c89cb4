#pragma once

#include "app/drone-feed/base/files.h"
#include "app/drone-feed/base/settings.h"
#include "app/drone-feed/search/sighting.h"

namespace tpu::feed {

struct SightingSettings {
  std::string folder, classes;
  int max_megabytes = 500;

  Keys keys();
};

/// As in "0007".
std::string run_folder_name(int run);

/// The runs in a sightings folder, which is empty if none is set. Only files that a run has are
/// listed or opened. It may wait for the disk.
struct Runs {
  struct Entry {
    std::string name;  // of its folder
    std::optional<UtcTime> started;
    std::string source;
    bool has_report = false;  // and the map files
  };

  std::filesystem::path folder;

  /// Oldest first.
  std::vector<int> numbers() const;
  std::filesystem::path path_of(int run) const;
  /// The newest first.
  std::vector<Entry> list() const;
  /// Null if there is no such file.
  std::shared_ptr<OpenFile> open(int run, const std::string& file) const;
  /// Throws Error unless it can then be written to.
  void make_folder() const;
};

}  // namespace tpu::feed
