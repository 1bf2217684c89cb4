#pragma once

#include <gst/gst.h>

namespace tpu::gst {

/// tpudemosrc, which is a GstPushSrc and so is no ElementType.
bool register_demo_source(GstPlugin* plugin);

}  // namespace tpu::gst
