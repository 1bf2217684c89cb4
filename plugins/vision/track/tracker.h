#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "plugins/vision/frame/frame.h"
#include "plugins/vision/result.h"

namespace tpu::vision {

struct TrackerOptions {
  /// Seconds for which an object's box is still given after it was last seen.
  double fade_time = 0.4;
  /// Seconds for which a lost object can come back under its old identity.
  double memory_time = 2;
  /// Whether to measure the camera's motion. Without it, the frames' pixels are never read.
  bool camera_motion = true;
};

/// Gives objects identities, and carries late results to the frame on screen. One thread at a time.
class Tracker {
 public:
  /// Throws Error for a time that is negative or not finite.
  explicit Tracker(const TrackerOptions& options = {});
  Tracker(Tracker&&) noexcept;
  Tracker& operator=(Tracker&&) noexcept;
  ~Tracker();

  /// Call once for each frame, before anything is drawn on it. `latest` is the result that the
  /// frame carries, or null; it may be the same for many frames. For another detector's boxes, give
  /// a kDetect result with sequence 0 and no pts_ns: it counts as new, and as computed on this
  /// frame.
  ///
  /// Returns the objects as they are on this frame, best first and each with its `track`, under
  /// this frame's timestamp and size, and the other fields of the last result. That is valid until
  /// the next call. A result of a task that has no objects is returned as it is.
  ///
  /// A change of size or a jump in time starts afresh. Identities are never used twice.
  const Result& track(const Frame& frame, std::optional<int64_t> pts_ns, const Result* latest);
  /// Whether the last call of track() was given a result that it had not seen before.
  bool took_new_result() const;
  /// Starts afresh, as after a flush.
  void reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tpu::vision
