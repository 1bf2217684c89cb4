#include <stdexcept>

#include "app/drone-feed/base/owned.h"
#include "tests/benchmarks/rigs/pi_elements/elements.h"

namespace tpu::rig {

std::string read_data(const std::string& name) {
  feed::Owned<char> bytes;
  gsize size = 0;
  if (!g_file_get_contents(("/data/" + name).c_str(), feed::Out(bytes), &size, nullptr))
    throw std::runtime_error("cannot read /data/" + name);
  return {bytes.get(), size};
}

void add_pad_template(GstElementClass* type, const char* name, GstPadDirection direction,
                      GstPadPresence presence, const char* caps) {
  const feed::Owned<GstCaps> parsed(gst_caps_from_string(caps));
  gst_element_class_add_pad_template(type,
                                     gst_pad_template_new(name, direction, presence, parsed.get()));
}

GstPad* add_pad(GstElement* element, const char* pattern, const char* name) {
  GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(element, pattern), name);
  gst_element_add_pad(element, pad);
  return pad;
}

namespace {

gboolean register_elements(GstPlugin* plugin) {
  return gst_element_register(plugin, "libcamerasrc", GST_RANK_NONE, camera_type()) &&
         gst_element_register(plugin, "v4l2h264enc", GST_RANK_NONE, encoder_type());
}

}  // namespace
}  // namespace tpu::rig

#define PACKAGE "tpuinfer"
#pragma GCC visibility push(default)
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, pi_elements, "Stand-ins for a Pi",
                  tpu::rig::register_elements, "1", "unknown", PACKAGE, PACKAGE)
#pragma GCC visibility pop
