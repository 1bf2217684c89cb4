#pragma once

#include "app/drone-feed/base/loop.h"
#include "app/drone-feed/flight/mavlink/own_log.h"
#include "app/drone-feed/flight/telemetry/telemetry.h"

namespace tpu::feed {

/// Notes in each log: whether the picture has the overlay, and a number that one run's share.
inline constexpr const char *kOverlayNote = "overlay", *kRunNote = "run";

/// Makes the .tlog of one segment. It opens with all that was known at the first frame, so it needs
/// no earlier one.
class SegmentLog {
 public:
  SegmentLog(const Telemetry& telemetry, Nanoseconds first_frame, const mavlink::Notes& notes);

  /// What to write once the frame of that time is recorded, which is mostly nothing.
  std::string take_due(Nanoseconds frame_time);
  /// What to write after the last frame.
  std::string take_rest();

 private:
  /// By then the readings of a moment have come. It is also the least time between writes.
  static constexpr std::chrono::milliseconds kSettling{400};
  /// The last frame needs the readings that follow it.
  static constexpr std::chrono::milliseconds kOverlap{500};

  std::string take_until(Nanoseconds time);
  void add_changes(const Aircraft& aircraft);

  const Telemetry& telemetry_;
  Nanoseconds written_until_, last_frame_;
  mavlink::OwnLogWriter writer_;
  std::shared_ptr<const vision::Terrain> tiles_;
};

}  // namespace tpu::feed
