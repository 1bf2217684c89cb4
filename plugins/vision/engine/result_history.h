#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "plugins/vision/engine/meters.h"
#include "plugins/vision/engine/report.h"

namespace tpu::vision {

/// Timestamps of one exposure may differ by rounding.
inline constexpr int64_t kSameFrameNs = 1'000'000;
/// For another stream that is not live. A model may have to load and run once on a slow CPU.
inline constexpr std::chrono::seconds kLongestStreamWait{20};

/// What the frames of one stream carried, for the frames of another to look up by their time.
class ResultHistory {
 public:
  /// `report` may be null.
  void add(int64_t pts_ns, ReportPtr report);
  /// No more frames will come, until the next add().
  void end();
  void forget();
  /// While set, find() does not wait.
  void set_interrupted(bool interrupted);

  /// What the frame of that time carried, or else the last before it, unless that is old. It waits
  /// up to `limit` for that frame to come. Earlier times cannot be asked for afterwards.
  ReportPtr find(int64_t pts_ns, Duration limit);

 private:
  struct Entry {
    int64_t pts_ns;
    ReportPtr report;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> entries_;
  bool ended_ = false, interrupted_ = false;
};

}  // namespace tpu::vision
