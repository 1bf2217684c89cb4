// Our own meta: a GstCustomMeta, so that an application reads it with no header of ours.
#pragma once

#include <gst/video/video.h>

#include <string>
#include <vector>

#include "plugins/gst/engine/report.h"

namespace tpu::gst {

/// One element's result, as a buffer carries it.
struct Attachment {
  std::string source;  // the name of the element that inferred it
  ReportPtr report;
  bool fresh = true;     // no earlier buffer carried it
  bool tracked = false;  // tputrack has moved it to this buffer's frame
};

void register_result_meta();

/// Adds our meta, and the standard kinds that say the same. `info` describes the buffer.
void attach(GstBuffer* buffer, const GstVideoInfo& info, const Attachment& attachment);
/// In the order that they were attached.
std::vector<Attachment> attachments_of(GstBuffer* buffer);
/// Removes all that attach() added.
void detach_all(GstBuffer* buffer);

}  // namespace tpu::gst
