#pragma once

#include "plugins/gst/glue/element.h"

namespace tpu::gst {

extern const ElementType kInferElement;
extern const ElementType kAttachElement;
extern const ElementType kTrackElement;
extern const ElementType kOverlayElement;
extern const ElementType kFilterElement;
extern const ElementType kDemoSourceElement;

}  // namespace tpu::gst
