// What the aircraft was doing when each frame was taken.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "app/drone-feed/flight/telemetry/history.h"

namespace tpu::feed {

class Locator;

/// A stretch of a recorded flight with no gap in it. Its times are those of the frames.
struct Stretch {
  History history;
  std::shared_ptr<const Locator> locator;  // for the camera that filmed it, if that is known
  std::string_view lack;                   // why it has no telemetry, if so; a literal
};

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
  /// Changes the stretch that starts with the frame of that time, or adds it. A log takes the place
  /// of its history.
  void change_stretch(Time start, const std::function<void(Stretch&)>& change);
  /// For the frames from that time on. Only the last few are kept.
  void set_tiles(Time from, std::shared_ptr<const vision::Terrain> tiles);

  /// At the frame of that time, or so much earlier, from the readings on either side. Live readings
  /// come a little after the frame, so the answer is best half a second later.
  Aircraft at(Time time, Time earlier = {}) const;
  std::optional<reading::Channels> channels_at(Time time) const;
  /// Null unless the frame is of a recording that describes its own camera.
  std::shared_ptr<const Locator> locator_at(Time time) const;
  /// As History's, for the recording's log.
  std::vector<reading::Reading> state_at(Time time) const;
  History::Entries between(Time from, Time to) const;

 private:
  struct Shift {
    Time from, by;  // the log's time is the frame's, less `by`
  };

  Time in_history(Time time) const;
  const History& history_at(Time time) const;

  mutable std::mutex mutex_;  // covers the rest
  History history_;
  bool replaying_ = false;
  std::deque<Shift> shifts_;
  std::map<Time, Stretch> stretches_;
  std::map<Time, std::shared_ptr<const vision::Terrain>> tiles_;
};

}  // namespace tpu::feed
