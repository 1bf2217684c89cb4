// GstVideoRegionOfInterestMeta, with the parameters that DL Streamer made customary.
#pragma once

#include <gst/video/video.h>

#include <climits>
#include <vector>

#include "plugins/vision/result.h"

namespace tpu::gst {

/// The pixels of a frame that a box covers.
GstVideoRectangle pixels_of(const vision::Box& box, const GstVideoInfo& info);

/// Their ids go on from those that the buffer has; returns the first.
int add_regions(GstBuffer* buffer, const GstVideoInfo& info,
                const std::vector<vision::Object>& objects);
/// Any detector's regions, as a result. One with no score counts as certain.
vision::Result read_regions(GstBuffer* buffer, const GstVideoInfo& info);
/// Those with ids from `first` to before `end`.
void remove_regions(GstBuffer* buffer, int64_t first = INT_MIN, int64_t end = INT64_MAX);

}  // namespace tpu::gst
