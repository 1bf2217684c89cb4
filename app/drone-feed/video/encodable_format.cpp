#include "app/drone-feed/video/encodable_format.h"

namespace tpu::feed {

void EncodableFormat::apply_to(Frame& frame) {
  if (frame.caps != offered_) adopt(frame.caps.get());
  frame.caps.reset(gst_caps_ref(format_.get()));
}

void EncodableFormat::adopt(GstCaps* caps) {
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

}  // namespace tpu::feed
