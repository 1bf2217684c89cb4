#pragma once

#include "app/drone-feed/base/pipeline.h"

namespace tpu::feed {

/// Describes frames as an encoder needs them: with a rate, for its bit budget, and as not
/// interlaced, which the baseline profile cannot be.
class EncodableFormat {
 public:
  /// `usual_fps` is for a source that declares no rate.
  explicit EncodableFormat(int usual_fps) : usual_fps_(usual_fps) {}

  void apply_to(Frame& frame);
  /// From the last frame to the next.
  Nanoseconds interval() const { return interval_; }

 private:
  void adopt(GstCaps* caps);

  int usual_fps_;
  Owned<GstCaps> offered_, format_;
  Nanoseconds interval_{0};
};

}  // namespace tpu::feed
