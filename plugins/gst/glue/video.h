#pragma once

#include <gst/video/video.h>

#include <chrono>
#include <optional>

#include "plugins/vision/frame/frame.h"
#include "plugins/vision/frame/stretcher.h"

namespace tpu::gst {

/// New caps for every format that the elements take, at any size.
GstCaps* any_video_caps();

inline constexpr const char* kDeepGreyCaps = GST_VIDEO_CAPS_MAKE("{ GRAY16_LE, GRAY16_BE }");
/// With those too, which are first made GRAY8.
GstCaps* readable_video_caps();

/// `info` is within any_video_caps().
vision::FrameFormat frame_format(const GstVideoInfo& info);

/// By the caps' frame rate, and an hour at most; zero for a stream of no fixed rate.
std::chrono::nanoseconds frame_period(const GstVideoInfo& info);

std::optional<int64_t> pts_of(const GstBuffer* buffer);

/// A buffer's pixels, for as long as this lives.
class MappedFrame {
 public:
  /// Throws Error.
  MappedFrame(const GstVideoInfo& info, GstBuffer* buffer, GstMapFlags access);
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;
  ~MappedFrame() { gst_video_frame_unmap(&mapping_); }

  const vision::Frame& frame() const { return frame_; }
  GstVideoFrame* mapping() { return &mapping_; }

 private:
  GstVideoFrame mapping_{};
  vision::Frame frame_;
};

/// Whether a reader that ignores GstVideoMeta would misread the buffer.
bool is_padded(const GstVideoInfo& info, GstBuffer* buffer);
/// A new buffer with the same picture and metadata, laid out as the caps imply. Throws Error.
GstBuffer* copy_without_padding(const GstVideoInfo& info, GstBuffer* buffer);
/// The same, from the GRAY16 of `deep` to the GRAY8 of `grey`.
GstBuffer* copy_stretched(const GstVideoInfo& deep, const GstVideoInfo& grey, GstBuffer* buffer,
                          vision::Stretcher& stretcher);

}  // namespace tpu::gst
