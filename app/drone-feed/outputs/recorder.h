#pragma once

#include <atomic>
#include <mutex>

#include "app/drone-feed/config/settings.h"
#include "app/drone-feed/outputs/encoded_inlet.h"
#include "app/drone-feed/outputs/segment_store.h"

namespace tpu::feed {

/// Records MPEG-TS, which has no index to finish, and so plays up to its last byte after a power
/// cut. If the disk fails or fills, it warns and stops, and nothing else does.
class Recorder {
 public:
  /// Throws Error for a folder that is wrong, as opposed to a disk that is full or broken.
  explicit Recorder(const RecordSettings& settings);

  /// From the encoder's thread.
  void push(const Frame& frame);
  void add_result(std::string_view json);
  /// Writes out what is queued.
  void finish();
  bool is_recording() const { return recording_; }

 private:
  void write(const Frame& packets);
  void write_results();
  bool segment_is_due(const Frame& packets) const;
  void give_up(const std::string& reason);

  RecordSettings settings_;
  uint64_t cap_bytes_;
  std::atomic<bool> recording_ = true;
  std::mutex mutex_;  // covers results_
  std::string results_;

  // The muxer's thread's.
  std::unique_ptr<SegmentStore> store_;
  std::optional<Nanoseconds> segment_start_;
  Nanoseconds last_sync_{0};

  Pipeline pipeline_;
  EncodedInlet inlet_;
};

}  // namespace tpu::feed
