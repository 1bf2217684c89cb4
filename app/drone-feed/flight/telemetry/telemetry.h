// What the aircraft was doing when each frame was taken.
#pragma once

#include <deque>
#include <mutex>

#include "app/drone-feed/flight/telemetry/history.h"

namespace tpu::feed {

/// Any thread may call it, and no call waits for long. Times are those of frames, on uptime().
class Telemetry {
 public:
  using Time = History::Time;

  /// From a flight controller or the demo. Readings are kept for half a minute.
  void add(Time time, const reading::Reading& reading);
  /// Changes the part of a log that is held in place of such readings. Its time 0 is at the video's
  /// start.
  void replay(const std::function<void(History&)>& change);
  /// Says that the frame of that time is so far into its video, which may loop or be held up.
  void note_frame(Time time, Time into_video);

  /// At the frame of that time, or so much earlier, from the readings on either side. Live readings
  /// come a little after the frame, so the answer is best half a second later.
  Aircraft at(Time time, Time earlier = {}) const;
  std::optional<reading::Channels> channels_at(Time time) const;

 private:
  struct Shift {
    Time from, by;  // the log's time is the frame's, less `by`
  };

  Time in_history(Time time) const;

  mutable std::mutex mutex_;  // covers the rest
  History history_;
  bool replaying_ = false;
  std::deque<Shift> shifts_;
};

}  // namespace tpu::feed
