#pragma once

#include "app/drone-feed/base/files.h"
#include "app/drone-feed/base/settings.h"

namespace tpu::feed {

struct RecordSettings {
  std::string folder;
  double segment_seconds = 60;
  int max_megabytes = 4000;
  bool overlay = true;

  Keys keys();
};

/// What the recorder has left in its folder, which is empty if none is set. Only files that it
/// names are listed or opened. It may wait for the disk.
struct Recordings {
  struct Entry {
    std::string name;
    uint64_t bytes = 0;
  };

  std::filesystem::path folder;

  /// The newest first.
  std::vector<Entry> list() const;
  /// Null if there is no such file.
  std::shared_ptr<OpenFile> open(const std::string& name) const;
};

}  // namespace tpu::feed
