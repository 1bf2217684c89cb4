#include "app/drone-feed/video/machine.h"

#include <algorithm>
#include <cstdlib>

#include "app/common/computer.h"

namespace tpu::feed {
namespace {

Owned<GstElement> make_element(const std::string& factory) {
  GstElement* element = gst_element_factory_make(factory.c_str(), nullptr);
  return Owned<GstElement>(element ? GST_ELEMENT(gst_object_ref_sink(element)) : nullptr);
}

bool element_exists(const std::string& factory) {
  return Owned<GstElementFactory>(gst_element_factory_find(factory.c_str())) != nullptr;
}

bool property_exists(const std::string& factory, const std::string& property) {
  const auto element = make_element(factory);
  return !element ||
         g_object_class_find_property(G_OBJECT_GET_CLASS(element.get()), property.c_str());
}

Owned<GstCaps> query_modes(const std::string& device) {
  const auto camera = make_element("v4l2src");
  if (!camera) return nullptr;
  g_object_set(camera.get(), "device", device.c_str(), nullptr);
  Owned<GstCaps> modes;
  if (gst_element_set_state(camera.get(), GST_STATE_READY) == GST_STATE_CHANGE_SUCCESS) {
    const Owned<GstPad> pad(gst_element_get_static_pad(camera.get(), "src"));
    modes.reset(gst_pad_query_caps(pad.get(), nullptr));
  }
  gst_element_set_state(camera.get(), GST_STATE_NULL);
  return modes;
}

bool find_usb_3(const Computer& computer) {
  return std::ranges::any_of(computer.list("/sys/bus/usb/devices"), [&](const auto& device) {
    return std::strtod(computer.text(device / "speed").c_str(), nullptr) >= 5000;
  });
}

double contiguous_memory(const Computer& computer) {
  constexpr std::string_view kField = "CmaTotal:";
  const std::string fields = computer.text("/proc/meminfo");
  const size_t at = fields.find(kField);
  return at == fields.npos ? 0 : 1024 * std::strtod(&fields[at + kField.size()], nullptr);
}

}  // namespace

Machine Machine::probe() {
  const Computer computer;
  return {.has_element = element_exists,
          .has_property = property_exists,
          .camera_modes = query_modes,
          .ribbon_sensor = computer.ribbon_sensor(),
          .usb_camera = computer.usb_camera(),
          .has_usb_3 = find_usb_3(computer),
          .camera_memory = contiguous_memory(computer)};
}

}  // namespace tpu::feed
