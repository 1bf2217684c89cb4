// GstAnalyticsRelationMeta. Before GStreamer 1.24, which brought it, these do nothing.
#pragma once

#include <gst/video/video.h>

#include "plugins/vision/result.h"

namespace tpu::gst {

void add_analytics(GstBuffer* buffer, const GstVideoInfo& info, const vision::Result& result);
/// GStreamer cannot take out single entries, so this removes them all.
void remove_analytics(GstBuffer* buffer);

}  // namespace tpu::gst
