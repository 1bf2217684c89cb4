#pragma once

#include <future>
#include <memory>

#include "app/drone-feed/base/utc.h"
#include "app/drone-feed/outputs/capped_files.h"

namespace tpu::feed {

/// The files' names. The number orders them, as a Pi has no clock that survives a power cut.
inline constexpr const char* kSegmentPattern =
    "^feed-([0-9]{6,18})-[0-9]{8}-[0-9]{6}\\.(?:ts|jsonl|tlog)$";
inline constexpr const char* kLogEnding = ".tlog";

/// When a segment with such a name began, if it was recorded in this time zone.
UtcTime time_in_name(const std::string& name);

/// A folder of recordings, NAME.ts with NAME.jsonl and NAME.tlog beside it. The oldest are deleted
/// at a cap, and one at a time before the disk fills. Programs may share the folder. Each function
/// may throw Error.
class SegmentStore {
 public:
  SegmentStore(std::filesystem::path folder, uint64_t cap_bytes, uint64_t& freed_bytes);

  /// Gives the video's name.
  std::string begin_segment();
  void write_video(std::string_view bytes) { files_.write(segment_->video, bytes); }
  void write_results(std::string_view lines) { files_.write(segment_->results, lines); }
  void write_log(std::string_view bytes) { files_.write(segment_->log, bytes); }
  bool segment_is_large() const { return files_.current_bytes() >= room_bytes_ / 4; }
  /// Due each second. It looks at the disk, and starts to bring what is written safely onto it.
  void tend();

 private:
  struct Segment {
    std::filesystem::path video_path, results_path, log_path;
    Descriptor video, results, log;
    ~Segment();
    void sync() const;
  };

  void keep_reserve();

  std::filesystem::path folder_;
  uint64_t cap_bytes_, room_bytes_ = cap_bytes_;  // the second allows for the disk
  CappedFiles files_;
  std::shared_ptr<Segment> segment_;
  std::future<void> syncing_;
};

}  // namespace tpu::feed
