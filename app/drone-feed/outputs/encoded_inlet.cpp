#include "app/drone-feed/outputs/encoded_inlet.h"

namespace tpu::feed {

// The encoder repeats the headers at each keyframe. The payloader's config-interval would put them
// between the slices of a picture too, and ffmpeg then decodes it as two broken ones.
ElementPlan payloader() {
  return {"rtph264pay",
          {{"name", "pay0"}, {"pt", "96"}, {"mtu", "1400"}, {"aggregate-mode", "zero-latency"}}};
}

EncodedInlet::EncodedInlet(GstElement* appsrc, Nanoseconds most_backlog, Times times)
    : appsrc_(GST_ELEMENT(gst_object_ref(appsrc))), most_backlog_(most_backlog) {
  if (times == Times::kKept) origin_ = Nanoseconds(0);
}

bool EncodedInlet::push(const Frame& frame) {
  const uint64_t queued = gst_app_src_get_current_level_buffers(GST_APP_SRC(appsrc_.get()));
  const GstClockTime each = GST_BUFFER_DURATION_IS_VALID(frame.buffer.get())
                                ? GST_BUFFER_DURATION(frame.buffer.get())
                                : GST_SECOND / 30;
  if (queued > 1 && Nanoseconds(queued * each) > most_backlog_) {
    needs_keyframe_ = true;
    return false;
  }
  if (needs_keyframe_ && !frame.is_keyframe()) return true;
  needs_keyframe_ = false;
  if (!origin_) origin_ = frame.time();
  Frame own = frame.share();
  own.set_time(frame.time() - *origin_);
  push_frame(appsrc_.get(), std::move(own));
  return true;
}

}  // namespace tpu::feed
