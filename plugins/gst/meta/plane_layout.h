#pragma once

#include <gst/video/video.h>

namespace tpu::gst {

/// Before 0.5.1 libcamera does not say how long its rows are, but the sizes of its planes do. If
/// `planes` has a memory for each, this gives `buffer` a GstVideoMeta that describes them.
inline void describe_planes(GstBuffer* buffer, GstBuffer* planes, GstVideoInfo video) {
  const guint count = GST_VIDEO_INFO_N_PLANES(&video);
  if (gst_buffer_get_video_meta(buffer) || count != gst_buffer_n_memory(planes)) return;
  for (gsize i = 0, offset = 0; i < count; ++i) {
    const gsize size = gst_buffer_peek_memory(planes, i)->size;
    video.offset[i] = offset;
    video.stride[i] = static_cast<int>(size) / GST_VIDEO_INFO_COMP_HEIGHT(&video, i);
    offset += size;
  }
  gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(&video),
                                 video.width, video.height, count, video.offset, video.stride);
}

}  // namespace tpu::gst
