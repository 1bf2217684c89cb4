#pragma once

#include "app/drone-feed/base/pipeline.h"

namespace tpu::feed {

/// Describes frames as an encoder needs them: with a rate, for its bit budget, and as not
/// interlaced, which the baseline profile cannot be.
class EncodableFormat {
 public:
  /// `usual_fps` is for a source that declares no rate.
  explicit EncodableFormat(int usual_fps) : usual_fps_(usual_fps) {}

  void apply_to(Frame& frame) {
    if (frame.caps != offered_) adopt(frame.caps.get());
    frame.caps.reset(gst_caps_ref(format_.get()));
  }

  /// From the last frame to the next.
  Nanoseconds interval() const { return interval_; }

 private:
  void adopt(GstCaps* caps) {
    offered_.reset(gst_caps_ref(caps));
    format_.reset(gst_caps_copy(caps));
    GstStructure* fields = gst_caps_get_structure(format_.get(), 0);
    int frames = 0, seconds = 1;
    if (!gst_structure_get_fraction(fields, "framerate", &frames, &seconds) || frames <= 0) {
      frames = usual_fps_;
      seconds = 1;
    }
    gst_structure_set(fields, "framerate", GST_TYPE_FRACTION, frames, seconds, "interlace-mode",
                      G_TYPE_STRING, "progressive", nullptr);
    gst_structure_remove_field(fields, "field-order");
    interval_ = Nanoseconds(GST_SECOND) * seconds / frames;
  }

  int usual_fps_;
  Owned<GstCaps> offered_, format_;
  Nanoseconds interval_{0};
};

}  // namespace tpu::feed
