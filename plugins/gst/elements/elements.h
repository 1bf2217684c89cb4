#pragma once

#include "plugins/gst/glue/element.h"
#include "plugins/vision/track/tracker.h"

namespace tpu::gst {

extern const ElementType kInferElement;
extern const ElementType kScanElement;
extern const ElementType kAttachElement;
extern const ElementType kTrackElement;
extern const ElementType kOverlayElement;
extern const ElementType kFilterElement;
extern const ElementType kDemoSourceElement;

/// A tputrack's tracker, for the tpuinfer right before it to move on to the frame in hand. Null if
/// it has other options, or tracks another source.
vision::Tracker* borrow_tracker(GstElement* tputrack, const std::string& source,
                                const vision::TrackerOptions& options);

}  // namespace tpu::gst
