#pragma once

#include <optional>

#include "app/drone-feed/base/loop.h"

namespace tpu::feed {

inline std::optional<Nanoseconds> valid_time(GstClockTime time) {
  return GST_CLOCK_TIME_IS_VALID(time) ? std::optional(Nanoseconds(time)) : std::nullopt;
}

/// Moves a source's timestamps onto uptime(), keeping their spacing. What it returns always rises,
/// across the loops of a file and whatever a stream does.
class Timeline {
 public:
  /// For a recording: when the frame is due, which may be after `now`.
  Nanoseconds schedule(std::optional<Nanoseconds> stamp, Nanoseconds duration, Nanoseconds now);
  /// For a live source: when the frame was taken, judged by the quickest arrival so far.
  Nanoseconds place(std::optional<Nanoseconds> stamp, Nanoseconds now);

 private:
  Nanoseconds commit(std::optional<Nanoseconds> stamp, Nanoseconds time, Nanoseconds now);

  std::optional<Nanoseconds> last_stamp_, last_time_;
  Nanoseconds last_duration_{0};
};

/// Keeps a file's own timestamps, and mends those that are missing or do not rise, as where two
/// recordings were joined.
class FileTimeline {
 public:
  Nanoseconds place(std::optional<Nanoseconds> stamp, Nanoseconds interval);

 private:
  std::optional<Nanoseconds> last_time_;
  Nanoseconds shift_{0};
};

}  // namespace tpu::feed
