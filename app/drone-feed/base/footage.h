#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "app/drone-feed/base/loop.h"

namespace tpu::feed {

/// A place in a video.
struct Moment {
  std::string file;  // its name, with no folder
  double seconds = 0;
};

/// Which video holds each frame: a segment of the recording, or what a single pass reads. Any
/// thread may call it, and no call waits for long.
class Footage {
 public:
  /// The frame of that time is the first of the file, which holds those that follow too.
  void begin(Nanoseconds frame_time, std::string file) {
    const std::lock_guard lock(mutex_);
    files_[frame_time] = std::move(file);
    if (files_.size() > kMostFiles) files_.erase(files_.begin());
  }

  /// No file holds the frames from that time on.
  void end(Nanoseconds frame_time) { begin(frame_time, ""); }

  /// Nothing for a frame that is not recorded. The recorder runs a moment behind the frames, so one
  /// that has only just begun a segment may be placed just past the end of the last.
  std::optional<Moment> find(Nanoseconds frame_time) const {
    const std::lock_guard lock(mutex_);
    const auto next = files_.upper_bound(frame_time);
    if (next == files_.begin()) return std::nullopt;
    const auto& [start, file] = *std::prev(next);
    if (file.empty()) return std::nullopt;
    return Moment{file, std::chrono::duration<double>(frame_time - start).count()};
  }

 private:
  static constexpr size_t kMostFiles = 1000;

  mutable std::mutex mutex_;  // covers files_
  std::map<Nanoseconds, std::string> files_;
};

}  // namespace tpu::feed
