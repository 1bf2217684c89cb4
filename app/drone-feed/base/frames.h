#pragma once

#include "app/drone-feed/base/inbox.h"
#include "app/drone-feed/base/pipeline.h"

namespace tpu::feed {

/// The pictures on their way through the program, for any part to subscribe to.
class Frames {
 public:
  /// How far into its video the frame of that time is. That starts again when a file loops.
  struct Timing {
    Nanoseconds time, into_video;
  };

  Channel<const Timing> timing;   // before the frame itself
  Channel<Frame> unsearched;      // for a subscriber to add what helps the detector
  Channel<const Frame> inferred;  // with the detector's own results, which the tracker replaces
  /// Each picture with its results, before anything is drawn on it. Only a copy may be kept.
  Channel<const Frame> clean;
  Channel<const Frame> drawn;
  Channel<const Frame> encoded;  // as H.264

  /// For a part that starts at a keyframe, and so asks for one.
  [[nodiscard]] Subscription watch_encoded(FrameViewer viewer);
  /// Sends a finished picture, from any thread.
  void deliver(Frame frame);
  /// Of the last one.
  Nanoseconds last_time() const { return last_time_; }
  std::optional<GstVideoInfo> format() const;

  std::atomic<bool> wants_keyframe = false, is_encoding = false;
  /// Pictures that have left the encoder or, if there is none just now, have been drawn.
  std::atomic<uint64_t> delivered = 0;

 private:
  std::mutex order_mutex_;
  std::atomic<Nanoseconds> last_time_ = Nanoseconds(-1);
  mutable std::mutex format_mutex_;  // held to change format_, and to read it out of that order
  Owned<GstCaps> format_;
};

/// Lines of text for the pilot.
using AlertChannel = Channel<const std::string>;

/// What the pilot can ask for in flight, by radio, ground station or page. The part that it
/// concerns looks here.
struct Controls {
  std::atomic<bool> boxes = true, recording = true;
  Channel<int> marks;  // a subscriber that will keep the present view gives its sighting's number

  /// That number, or 0 if no part keeps marks.
  int mark() {
    int number = 0;
    marks.send(number);
    return number;
  }
};

}  // namespace tpu::feed
