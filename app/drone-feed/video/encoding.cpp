#include "app/drone-feed/video/encoding.h"

#include <tuple>

namespace tpu::feed {

Encoding::Encoding(const VideoSettings& settings, Recipe recipe, const Frame& sample,
                   DmaPool::Allocate allocate, Pipeline::Handlers handlers)
    : recipe_(recipe),
      video_(sample.info()),
      format_(gst_caps_ref(sample.caps.get())),
      pool_(video_, std::move(allocate)),
      pipeline_("encoder", plan_encoder(settings, recipe, video_),
                noting_answers(std::move(handlers))) {
  pipeline_.start();
}

Pipeline::Handlers Encoding::noting_answers(Pipeline::Handlers handlers) {
  handlers.on_frame = [this, deliver = std::move(handlers.on_frame)](Frame frame) {
    has_worked_ = true;
    unanswered_ = 0;
    // The hardware has few buffers, and would stop if a slow output held them.
    deliver(recipe_ == Recipe::kSoftware ? std::move(frame) : frame.copy());
  };
  return handlers;
}

// An encoder may keep its last frame until another comes.
Nanoseconds Encoding::silence() const {
  return unanswered_ > 1 ? uptime() - waiting_since_.load() : Nanoseconds(0);
}

// The caps of the "no signal" picture have other fields than the camera's, for the same format.
bool Encoding::has_format(GstCaps* caps) {
  if (caps == accepted_.get()) return true;
  GstVideoInfo other;
  const auto shape = [](const GstVideoInfo& video) {
    return std::tuple(video.finfo, video.width, video.height, video.par_n, video.par_d, video.fps_n,
                      video.fps_d, video.colorimetry.matrix, video.colorimetry.range);
  };
  if (!gst_video_info_from_caps(&other, caps) || shape(other) != shape(video_)) return false;
  accepted_.reset(gst_caps_ref(caps));
  return true;
}

bool Encoding::push(const Frame& frame) {
  if (!has_format(frame.caps.get())) return false;
  const bool misplaced = recipe_ == Recipe::kHardwareImport && !is_plain_dma_buffer(frame, video_);
  Owned<GstBuffer> buffer = misplaced ? pool_.copy(frame) : frame.share().buffer;
  if (!buffer) return false;
  if (unanswered_ == 0) waiting_since_ = uptime();
  ++unanswered_;
  pipeline_.push({std::move(buffer), Owned<GstCaps>(gst_caps_ref(format_.get()))});
  return true;
}

}  // namespace tpu::feed
