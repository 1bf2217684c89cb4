// The runs and the recordings on the disk. Everything here may wait for it.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "app/drone-feed/search/sighting.h"
#include "app/drone-feed/web/http.h"

namespace tpu::feed {

struct StoredRun {
  std::string name;  // of its folder
  std::optional<UtcTime> started;
  std::string source;
  bool has_report = false;  // and the map files
};

struct StoredRecording {
  std::string name;
  uint64_t bytes = 0;
};

/// A folder that is not set is empty. Only files that drone-feed names are ever listed or opened,
/// and no link is followed.
struct Archive {
  std::filesystem::path runs_folder, recordings_folder;

  /// These two give the newest first.
  std::vector<StoredRun> runs() const;
  std::vector<StoredRecording> recordings() const;
  /// From a name such as "0007/report.html".
  Reply run_file(const std::string& name) const;
  Reply recording(const std::string& name) const;
  /// On the fuller of the folders' disks.
  std::optional<uint64_t> free_bytes() const;
};

}  // namespace tpu::feed
