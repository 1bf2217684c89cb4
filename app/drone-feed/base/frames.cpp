#include "app/drone-feed/base/frames.h"

namespace tpu::feed {

Subscription Frames::watch_encoded(FrameViewer viewer) {
  Subscription subscription = encoded.subscribe(std::move(viewer));
  wants_keyframe = true;
  return subscription;
}

void Frames::deliver(Frame frame) {
  const std::lock_guard lock(order_mutex_);
  // The source and the "no signal" picture overlap for a moment when one takes over.
  if (frame.time() <= last_time()) frame.set_time(last_time() + kSmallestStep);
  last_time_ = frame.time();
  if (frame.caps != format_) {
    const std::lock_guard changing(format_mutex_);
    format_.reset(gst_caps_ref(frame.caps.get()));
  }
  drawn.send(frame);
  if (!is_encoding) ++delivered;
}

std::optional<GstVideoInfo> Frames::format() const {
  const std::lock_guard lock(format_mutex_);
  GstVideoInfo video;
  if (!format_ || !gst_video_info_from_caps(&video, format_.get())) return std::nullopt;
  return video;
}

}  // namespace tpu::feed
