#pragma once

#include <deque>
#include <filesystem>
#include <future>
#include <memory>
#include <string_view>

#include "app/drone-feed/base/owned.h"

namespace tpu::feed {

/// A folder of recordings, NAME.ts with NAME.jsonl beside it, kept under a cap by deleting the
/// oldest. It touches no other file. Failures are std::system_error.
class SegmentStore {
 public:
  SegmentStore(std::filesystem::path folder, uint64_t cap_bytes);

  void begin_segment();
  void write_video(std::string_view bytes);
  void write_results(std::string_view lines);
  /// Starts to bring what is written safely onto the card, unless that is still under way.
  void sync();
  uint64_t segment_bytes() const { return segments_.back().bytes; }

 private:
  struct Segment {
    std::string stem;
    uint64_t bytes = 0;
  };
  struct Files {
    Descriptor video, results;
    ~Files();
    void sync() const;
  };

  void find_segments();
  void write(const Descriptor& file, std::string_view bytes);

  std::filesystem::path folder_;
  uint64_t cap_bytes_;
  uint64_t total_bytes_ = 0;
  uint64_t last_number_ = 0;
  std::deque<Segment> segments_;  // oldest first
  std::shared_ptr<Files> files_;
  std::future<void> syncing_;
};

}  // namespace tpu::feed
