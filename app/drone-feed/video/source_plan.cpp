#include <cmath>
#include <cstring>
#include <tuple>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/video/plans.h"
#include "app/drone-feed/video/sensor.h"

namespace tpu::feed {
namespace {

std::string flip_direction(int rotation) {
  return rotation == 90 ? "90r" : rotation == 180 ? "180" : rotation == 270 ? "90l" : "";
}

/// libcamerasrc's properties differ from release to release.
class Libcamera {
 public:
  explicit Libcamera(const Machine& machine) : machine_(machine) {}

  bool try_set(const std::string& name, const std::string& value) {
    const bool known = machine_.has_property(element.factory, name);
    if (known) element.properties[name] = value;
    return known;
  }

  void set(const std::string& name, const std::string& value, const char* key) {
    if (try_set(name, value)) return;
    warn("this libcamerasrc has no ", name, ", so camera.", key,
         " has no effect; upgrade libcamera");
  }

  ElementPlan element{"libcamerasrc"};

 private:
  const Machine& machine_;
};

/// Before 0.7.1 there is no sensor-config, and the largest stream decides the mode. So a second
/// stream, which nothing reads, asks for the mode's size. It cannot be the sensor's raw data, as a
/// Pi offers that only in a packing that libcamerasrc does not know.
bool select_by_size(Libcamera& source, const CameraSettings& camera, const SensorMode& mode,
                    bool is_full_field) {
  if (camera.width > mode.width || camera.height > mode.height) return false;
  // Both streams show the same part of the sensor, and by default it has the larger one's shape.
  if (!has_shape(mode, camera.width, camera.height) &&
      !(is_full_field &&
        source.try_set("scaler-crop", full_field_crop(mode, camera.width, camera.height)))) {
    return false;
  }
  if (camera.width == mode.width && camera.height == mode.height) return true;
  source.element.properties["name"] = "camera";
  source.element.branch = {
      caps_filter(ribbon_format(mode.width, mode.height, camera.fps)),
      // A fakesink would have each padded frame copied.
      {"fakevideosink", {{"sync", "false"}, {"async", "false"}, {"enable-last-sample", "false"}}}};
  return true;
}

std::optional<SensorMode> wanted_mode(const CameraSettings& camera, const std::string& sensor) {
  return camera.sensor_mode == "full" ? full_field_mode(sensor)
                                      : parse_sensor_mode(camera.sensor_mode);
}

/// A scan is only asked for where it leads to the right mode.
void select_mode(Libcamera& source, const CameraSettings& camera, const std::string& sensor,
                 bool has_scan) {
  const bool full = camera.sensor_mode == "full";
  if (full && (sensor.empty() || has_one_mode(sensor))) return;
  const auto mode = wanted_mode(camera, sensor);
  if (!mode) {
    if (!full) return;
    return warn("the modes of the ", sensor,
                " are not known; if the picture is zoomed in, set camera.sensor_mode");
  }
  const std::string config =
      concat("sensor/config,width=", mode->width, ",height=", mode->height, ",depth=", mode->bits);
  if (source.try_set("sensor-config", config) || has_scan) return;
  if (select_by_size(source, camera, *mode, mode == full_field_mode(sensor))) return;
  warn("the picture may be zoomed in: this libcamera cannot choose the sensor's ", mode->width, 'x',
       mode->height, " mode for it. Upgrade to 0.7.1, or ask for a smaller picture of that shape");
}

ElementPlan libcamera_element(const CameraSettings& camera, const Machine& machine, bool has_scan) {
  Libcamera source(machine);
  if (!camera.name.empty()) source.set("camera-name", camera.name, "name");
  select_mode(source, camera, machine.ribbon_sensor, has_scan);
  if (camera.shutter_us) {
    source.try_set("exposure-time-mode", "manual");
    source.set("exposure-time", concat(camera.shutter_us), "shutter_us");
  }
  const bool manual = camera.focus == "manual";
  if (camera.focus != "default" && !source.try_set("af-mode", camera.focus)) {
    source.set("auto-focus-mode", manual ? "manual-focus" : "continuous-auto-focus", "focus");
  }
  if (manual) source.set("lens-position", concat(camera.lens_position), "lens_position");
  return source.element;
}

SourcePlan plan_libcamera(const CameraSettings& camera, const Machine& machine, ScanFormat format) {
  const auto scan = format == ScanFormat::kNone
                        ? std::nullopt
                        : choose_scan(camera, wanted_mode(camera, machine.ribbon_sensor), machine);
  SourcePlan plan{.chain = {libcamera_element(camera, machine, scan.has_value())},
                  .name = "the ribbon camera",
                  .asks_for_scan = scan.has_value()};
  plan.chain.push_back(caps_filter(ribbon_format(camera.width, camera.height, camera.fps)));
  if (scan) add_ribbon_scan(plan.chain, *scan, format, camera.fps);
  if (camera.rotation) {
    warn(
        "this rotation copies every frame; for 180 degrees, change rotation on the camera's "
        "dtoverlay instead");
    plan.chain.push_back({"videoflip", {{"video-direction", flip_direction(camera.rotation)}}});
  }
  plan.chain.push_back(tap());
  if (!machine.has_element("libcamerasrc")) {
    plan.obstacle = "libcamerasrc is missing: install gstreamer1.0-libcamera";
  }
  return plan;
}

struct CameraMode {
  bool jpeg = false;
  std::string format;
  int width = 0, height = 0, fps_n = 0, fps_d = 1;

  std::string caps() const {
    return concat(jpeg ? "image/jpeg" : "video/x-raw", format.empty() ? "" : ",format=", format,
                  ",width=", width, ",height=", height, ",framerate=", fps_n, '/', fps_d);
  }
};

std::optional<CameraMode> nearest_mode(const GstStructure* offered, const CameraSettings& camera) {
  CameraMode mode{.jpeg = gst_structure_has_name(offered, "image/jpeg") != 0};
  if (!mode.jpeg && !gst_structure_has_name(offered, "video/x-raw")) return std::nullopt;
  if (camera.format == (mode.jpeg ? "raw" : "mjpeg")) return std::nullopt;
  const Owned<GstStructure> fixed(gst_structure_copy(offered));
  gst_structure_fixate_field_nearest_int(fixed.get(), "width", camera.width);
  gst_structure_fixate_field_nearest_int(fixed.get(), "height", camera.height);
  gst_structure_fixate_field_nearest_fraction(fixed.get(), "framerate", camera.fps, 1);
  gst_structure_fixate(fixed.get());
  if (const char* format = gst_structure_get_string(fixed.get(), "format")) mode.format = format;
  const bool whole = gst_structure_get_int(fixed.get(), "width", &mode.width) &&
                     gst_structure_get_int(fixed.get(), "height", &mode.height) &&
                     gst_structure_get_fraction(fixed.get(), "framerate", &mode.fps_n, &mode.fps_d);
  if (!whole || mode.format == "DMA_DRM") return std::nullopt;
  return mode;
}

/// Lower is better: the size comes first, then the rate, then the least work for the CPU.
auto cost(const CameraMode& mode, const CameraSettings& camera) {
  const int size = std::abs(mode.width - camera.width) + std::abs(mode.height - camera.height);
  const long missing = std::max(0L, std::lround(camera.fps - 1.0 * mode.fps_n / mode.fps_d));
  const bool planar = mode.format == "I420" || mode.format == "NV12";
  const bool packed = mode.format == "YUY2" || mode.format == "UYVY";
  return std::tuple(size, missing, mode.jpeg, !planar, !packed);
}

std::optional<CameraMode> choose_mode(const GstCaps* offered, const CameraSettings& camera) {
  std::optional<CameraMode> best;
  for (guint i = 0; i < gst_caps_get_size(offered); ++i) {
    const auto mode = nearest_mode(gst_caps_get_structure(offered, i), camera);
    if (mode && (!best || cost(*mode, camera) < cost(*best, camera))) best = mode;
  }
  return best;
}

std::string v4l2_controls(const CameraSettings& camera) {
  std::string controls;
  if (camera.shutter_us) {
    controls += concat(",auto_exposure=1,exposure_time_absolute=", (camera.shutter_us + 99) / 100);
  }
  if (camera.focus == "continuous") controls += ",focus_automatic_continuous=1";
  if (camera.focus == "manual") {
    controls +=
        concat(",focus_automatic_continuous=0,focus_absolute=", std::lround(camera.lens_position));
  }
  return controls.empty() ? "" : "controls" + controls;
}

std::string camera_obstacle(const std::string& device) {
  if (access(device.c_str(), R_OK | W_OK) == 0)
    return device + " is not a camera that can be opened";
  if (errno == EACCES) return "no permission for " + device + ": add this user to the group video";
  return "there is no camera at " + device +
         ": plug one in, or give --source a file, a URL or demo";
}

SourcePlan plan_v4l2(const std::string& device, const CameraSettings& camera,
                     const Machine& machine) {
  SourcePlan plan{.chain = {{"v4l2src", {{"device", device}}}}, .name = device};
  const std::string controls = v4l2_controls(camera);
  if (!controls.empty()) plan.chain[0].properties["extra-controls"] = controls;
  CameraMode mode{camera.format == "mjpeg", "", camera.width, camera.height, camera.fps};
  if (const auto offered = machine.camera_modes(device); !offered) {
    plan.obstacle = camera_obstacle(device);
  } else if (const auto chosen = choose_mode(offered.get(), camera)) {
    mode = *chosen;
  } else {
    plan.obstacle = concat(device, " has no mode for camera.format = ", camera.format,
                           "; a ribbon camera needs --source camera and gstreamer1.0-libcamera");
  }
  plan.chain.push_back(caps_filter(mode.caps()));
  if (mode.jpeg) plan.chain.push_back({"jpegdec"});
  finish_source(plan.chain, flip_direction(camera.rotation));
  return plan;
}

bool is_ribbon(const VideoSettings& settings, const Machine& machine) {
  const bool present = !machine.ribbon_sensor.empty() &&
                       (machine.has_element("libcamerasrc") || machine.usb_camera.empty());
  const std::string& driver = settings.camera.driver;
  return settings.source.location == "camera" &&
         (driver == "libcamera" || (driver == "auto" && present));
}

SourcePlan plan_usb_camera(const std::string& location, const CameraSettings& camera,
                           const Machine& machine) {
  if (location != "camera") return plan_v4l2(location, camera, machine);
  if (!machine.usb_camera.empty()) return plan_v4l2(machine.usb_camera, camera, machine);
  SourcePlan plan = plan_v4l2("/dev/video0", camera, machine);
  plan.name = "the camera";
  plan.obstacle = "no camera was found: plug one in, or give --source a file, a URL or demo";
  return plan;
}

SourcePlan plan_demo(const CameraSettings& camera) {
  return {.chain = {{"tpudemosrc", {{"is-live", "true"}}},
                    caps_filter(concat("video/x-raw,format=I420,width=", camera.width,
                                       ",height=", camera.height, ",framerate=", camera.fps, "/1")),
                    tap()},
          .name = "the demo flight"};
}

}  // namespace

SourcePlan plan_source(const VideoSettings& settings, const Machine& machine, Payload payload,
                       ScanFormat scan) {
  if (is_ribbon(settings, machine)) return plan_libcamera(settings.camera, machine, scan);
  CameraSettings largest = settings.camera;
  if (const auto size = parse_scan_size(largest.scan))
    std::tie(largest.width, largest.height) = std::pair(size->width, size->height);
  const SourceSettings& source = settings.source;
  SourcePlan plan = source.kind() == SourceKind::kCamera
                        ? plan_usb_camera(source.location, largest, machine)
                    : source.kind() == SourceKind::kDemo ? plan_demo(largest)
                                                         : plan_stream(source, payload);
  add_scaled_scan(plan.chain, settings.camera);
  return plan;
}

void finish_source(Chain& chain, const std::string& direction) {
  // What tpuinfer takes. The converter passes these through untouched.
  constexpr const char* kDrawable =
      "video/x-raw,format={I420,NV12,YV12,NV21,YUY2,UYVY,Y42B,Y444,GRAY8,RGB,BGR,RGBx,BGRx,"
      "GRAY16_LE,GRAY16_BE}";
  chain.push_back({"videoconvert"});
  chain.push_back(caps_filter(kDrawable));
  if (!direction.empty()) chain.push_back({"videoflip", {{"video-direction", direction}}});
  chain.push_back(tap());
}

}  // namespace tpu::feed
