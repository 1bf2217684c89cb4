#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "plugins/vision/frame/frame.h"
#include "plugins/vision/result.h"
#include "plugins/vision/track/camera_motion.h"

namespace tpu::vision {

/// An object that has not been detected for longer is given as found in no region.
inline constexpr std::chrono::milliseconds kJustSeen(90);

struct TrackerOptions {
  /// Seconds for which an object's box is still given after it was last seen.
  double fade_time = 0.4;
  /// Seconds for which a lost object can come back under its old identity.
  double memory_time = 2;
  /// Whether to measure the camera's motion. Without it, the frames' pixels are never read.
  bool camera_motion = true;

  bool operator==(const TrackerOptions&) const = default;
};

/// Something that is worth looking for again.
struct Target {
  Box box;  // where it should be on this frame
  bool confirmed = false;
  FoundIn found_in;  // neither, if it has been missed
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

  // The steps of track(), for a frame that brings several results.

  /// `measured` spares it measuring the camera's motion, if that is since the frame it last had.
  void advance(const Frame& frame, std::optional<int64_t> pts_ns,
               const std::optional<FrameMotion>& measured = {});
  /// It passes over one that it has lately been given.
  void take(const Result& result);
  const Result& project();

  /// How many it has advanced to.
  uint64_t frames() const;
  /// The camera's motion into this frame.
  const FrameMotion& motion() const;
  /// The objects in this frame, with those too new or too long lost to be shown. They are valid
  /// until the next call.
  std::span<const Target> targets();
  /// Whether this frame brought a result that it had not seen before.
  bool took_new_result() const;
  /// Starts afresh, as after a flush.
  void reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tpu::vision
