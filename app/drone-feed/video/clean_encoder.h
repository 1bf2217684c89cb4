#pragma once

#include "app/drone-feed/video/encoder.h"

namespace tpu::feed {

/// A second H.264 encode, of the pictures before anything is drawn on them. The overlay draws in
/// place, so it costs a copy of each. It lives on the loop of the part that makes it.
class CleanEncoder {
 public:
  CleanEncoder(const VideoSettings& settings, Frames& frames)
      : encoder_(settings, own_),
        clean_(frames.clean.subscribe([this](const Frame& frame) { own_.deliver(copy(frame)); })) {}

  /// Its `encoded` channel has the result.
  Frames& frames() { return own_; }
  void describe(Status& status) const { encoder_.describe(status); }

  void finish() {
    clean_.reset();
    encoder_.finish();
  }

 private:
  // A camera's picture goes to a DMA buffer, which the hardware reads with no second copy.
  Frame copy(const Frame& frame) {
    if (frame.caps != format_) {
      format_.reset(gst_caps_ref(frame.caps.get()));
      const GstVideoInfo video = frame.info();
      pool_.reset();
      if (is_plain_dma_buffer(frame, video)) pool_.emplace(video, allocate_from_heap);
    }
    Owned<GstBuffer> buffer = pool_ ? pool_->copy(frame) : nullptr;
    if (buffer) return {std::move(buffer), Owned<GstCaps>(gst_caps_ref(format_.get()))};
    pool_.reset();
    return frame.copy();
  }

  Owned<GstCaps> format_;
  std::optional<DmaPool> pool_;
  Frames own_;
  Encoder encoder_;
  Subscription clean_;
};

}  // namespace tpu::feed
