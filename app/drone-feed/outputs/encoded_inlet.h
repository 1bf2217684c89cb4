#pragma once

#include <optional>

#include "app/drone-feed/base/pipeline.h"

namespace tpu::feed {

/// Makes RTP of H.264.
ElementPlan payloader();

/// Feeds H.264 to one output's appsrc and never blocks. The output starts at a keyframe, and if it
/// falls behind it skips to a later one, so what it gets always decodes. One thread at a time.
class EncodedInlet {
 public:
  enum class Times { kKept, kFromZero };

  EncodedInlet(GstElement* appsrc, Nanoseconds most_backlog, Times times);

  /// False if the frame was skipped because the output is behind.
  bool push(const Frame& frame);

 private:
  Owned<GstElement> appsrc_;
  Nanoseconds most_backlog_;
  std::optional<Nanoseconds> origin_;
  bool needs_keyframe_ = true;
};

}  // namespace tpu::feed
