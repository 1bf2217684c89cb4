#include "plugins/gst/elements/elements.h"
#include "plugins/gst/meta/result_meta.h"

GST_DEBUG_CATEGORY(tpuinfer_debug);

namespace {

gboolean init_plugin(GstPlugin* plugin) {
  using namespace tpu::gst;
  GST_DEBUG_CATEGORY_INIT(tpuinfer_debug, "tpuinfer", 0, "Coral Edge TPU elements");
  register_result_meta();
  for (const ElementType* type : {&kInferElement, &kScanElement, &kAttachElement, &kTrackElement,
                                  &kOverlayElement, &kFilterElement, &kDemoSourceElement})
    if (!register_element(plugin, *type)) return FALSE;
  return TRUE;
}

}  // namespace

#define PACKAGE "tpuinfer"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, tpuinfer,
                  "Live video through a Coral USB Edge TPU", init_plugin, TPUINFER_VERSION,
                  "Apache 2.0", PACKAGE, "Unknown package origin")
