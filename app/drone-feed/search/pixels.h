// A frame's pixels, in any format that can be drawn on, and the JPEG of them.
#pragma once

#include <array>
#include <string>

#include "app/drone-feed/base/pipeline.h"
#include "tpuinfer/error.h"

namespace tpu::feed {

struct MappedPicture {
  MappedPicture(const Frame& frame, GstMapFlags access) {
    const GstVideoInfo video = frame.info();
    if (!gst_video_frame_map(&planes, &video, frame.buffer.get(), access))
      fail(ErrorCode::kIo, "cannot read a frame for a sighting's picture");
  }
  MappedPicture(const MappedPicture&) = delete;
  ~MappedPicture() { gst_video_frame_unmap(&planes); }

  GstVideoFrame planes{};
};

/// The samples of one component, or their high bytes.
struct Samples {
  Samples(const GstVideoFrame& frame, guint component)
      : first(GST_VIDEO_FRAME_COMP_DATA(&frame, component) +
              (GST_VIDEO_FRAME_FORMAT(&frame) == GST_VIDEO_FORMAT_GRAY16_LE)),
        step(GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, component)),
        stride(GST_VIDEO_FRAME_COMP_STRIDE(&frame, component)),
        width(GST_VIDEO_FRAME_COMP_WIDTH(&frame, component)),
        height(GST_VIDEO_FRAME_COMP_HEIGHT(&frame, component)) {}

  uint8_t* first;
  ptrdiff_t step, stride;
  int width, height;
};

/// Of a pixel's three components, from 0 to 255.
using Levels = std::array<double, 3>;

/// They are not clamped.
Levels rgb_of(const Levels& yuv, const GstVideoColorimetry& colours);

/// Throws Error.
std::string to_jpeg(const Frame& frame, int quality);

}  // namespace tpu::feed
