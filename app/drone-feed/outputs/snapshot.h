#pragma once

#include <filesystem>
#include <mutex>
#include <optional>

#include "app/drone-feed/base/pipeline.h"

namespace tpu::feed {

/// Saves one annotated frame, once tracks and rates have settled. It prefers one with an object.
class Snapshot {
 public:
  /// Throws Error if the folder cannot be written to.
  explicit Snapshot(std::filesystem::path path);

  void note_result(std::string_view json);
  /// From the streaming thread.
  void offer(const Frame& frame);
  /// Writes the file once a frame has been taken. Throws Error.
  void tick();
  /// For the end of the run: settles for any frame that followed a result.
  void finish();

 private:
  void save();

  std::filesystem::path path_;
  std::optional<Nanoseconds> first_result_;
  bool saved_ = false, seen_object_ = false;
  std::mutex mutex_;  // covers the rest
  bool wanted_ = false;
  bool last_wanted_ = false;  // the next frame is the one
  bool settled_ = false;
  Frame frame_;
};

}  // namespace tpu::feed
