#include "app/drone-feed/plan/machine.h"

#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>

#include <fstream>

#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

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

// A Pi has a dozen video devices for its codec, its ISP and raw sensor data, and none is a camera.
bool gives_pictures(const std::string& device) {
  const Descriptor file(open(device.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  // Choosing a camera that we may not open gets the user the right message.
  if (!file) return errno == EACCES;
  v4l2_capability about{};
  if (ioctl(file.get(), VIDIOC_QUERYCAP, &about) != 0) return false;
  const std::string_view driver = reinterpret_cast<const char*>(about.driver);
  for (const char* internal : {"unicam", "bcm2835-isp", "bcm2835-codec", "rp1-cfe", "pispbe"}) {
    if (driver.starts_with(internal)) return false;
  }
  return about.device_caps & (V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE);
}

std::string find_usb_camera() {
  for (int number = 0; number < 64; ++number) {
    std::string device = concat("/dev/video", number);
    if (gives_pictures(device)) return device;
  }
  return "";
}

// A sensor's sub-device is named for its chip and its I2C address: "imx219 10-0010".
std::string find_ribbon_sensor() {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator("/sys/class/video4linux", ignored)) {
    if (!entry.path().filename().string().starts_with("v4l-subdev")) continue;
    const std::string name = first_line(entry.path() / "name");
    for (const char* maker : {"imx", "ov", "arducam"}) {
      if (name.starts_with(maker)) return name.substr(0, name.find(' '));
    }
  }
  return "";
}

}  // namespace

Machine Machine::probe() {
  return {.has_element = element_exists,
          .has_property = property_exists,
          .camera_modes = query_modes,
          .ribbon_sensor = find_ribbon_sensor(),
          .usb_camera = find_usb_camera(),
          .has_desktop = g_getenv("DISPLAY") || g_getenv("WAYLAND_DISPLAY")};
}

std::string first_line(const fs::path& file) {
  std::ifstream stream(file);
  std::string line;
  std::getline(stream, line);
  return line;
}

}  // namespace tpu::feed
