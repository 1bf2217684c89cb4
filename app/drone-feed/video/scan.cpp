#include "app/drone-feed/video/scan.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/video/plans.h"

namespace tpu::feed {
namespace {

/// On USB 2.0, more tiles than this gives would wait too long for their turn. It is also all that
/// the camera's hardware on those boards is made for at 30 fps.
constexpr double kMostPixelsOnUsb2 = 1640 * 1232;
/// libcamera takes four buffers of RGB from memory that the sensor and the encoder also need.
constexpr double kBytesForEachPixel = 4 * 3, kShareOfMemory = 0.375;
/// A scan that is not this much wider than the picture is not worth its cost.
constexpr double kLeastGain = 1.25;

int even(double pixels) { return static_cast<int>(std::lround(pixels)) & ~1; }

ScanSize largest_scan(const CameraSettings& camera, const SensorMode& mode,
                      const Machine& machine) {
  double width = mode.width, height = mode.height;
  if (!has_shape(mode, camera.width, camera.height)) {
    width = std::min(width, height * camera.width / camera.height);
    height = width * camera.height / camera.width;
  }
  double most = machine.has_usb_3 ? width * height : kMostPixelsOnUsb2;
  if (machine.camera_memory > 0)
    most = std::min(most, machine.camera_memory * kShareOfMemory / kBytesForEachPixel);
  const double scale = std::min(1.0, std::sqrt(most / (width * height)));
  return {even(width * scale), even(height * scale)};
}

/// Why that size would change the picture or fail, or nothing.
std::string objection(ScanSize size, const CameraSettings& camera,
                      const std::optional<SensorMode>& mode, const Machine& machine) {
  if (camera.rotation) return "camera.rotation would have to copy each of its frames";
  if (!has_shape({size.width, size.height}, camera.width, camera.height))
    return "it must have the picture's shape, as the camera crops both alike";
  if (!mode) return "";
  if (size.width > mode->width || size.height > mode->height) {
    return concat("the sensor's mode has only ", mode->width, 'x', mode->height,
                  " pixels; camera.sensor_mode chooses another");
  }
  if (machine.has_property("libcamerasrc", "sensor-config") ||
      is_chosen_for(*mode, machine.ribbon_sensor, size.width, size.height)) {
    return "";
  }
  return concat("this libcamera would zoom in for it. Upgrade to 0.7.1, or ask for ", mode->width,
                'x', mode->height, " and a picture of that shape");
}

ElementPlan joint() { return {"tpuscan", {{"name", "join"}}}; }

Chain shrunk_to(int width, int height) {
  return {{"videoscale", {{"add-borders", "false"}}},
          caps_filter(concat("video/x-raw,width=[2,", width & ~1, ",2],height=[2,", height & ~1,
                             ",2],pixel-aspect-ratio=1/1"))};
}

}  // namespace

std::optional<ScanSize> parse_scan_size(const std::string& text) {
  std::istringstream fields(text);
  ScanSize size;
  char cross = 0;
  fields >> size.width >> cross >> size.height;
  const auto suits = [](int side) {
    return side >= 16 && side <= kLargestScanSide && side % 2 == 0;
  };
  const bool sound = fields && fields.eof() && (cross == 'x' || cross == 'X');
  return sound && suits(size.width) && suits(size.height) ? std::optional(size) : std::nullopt;
}

std::optional<ScanSize> choose_scan(const CameraSettings& camera,
                                    const std::optional<SensorMode>& mode, const Machine& machine) {
  const std::optional<ScanSize> named = parse_scan_size(camera.scan);
  if (!named && (camera.scan == "off" || !mode)) return std::nullopt;
  const ScanSize size = named ? *named : largest_scan(camera, *mode, machine);
  if (!named && size.width < kLeastGain * camera.width) return std::nullopt;
  const std::string problem = objection(size, camera, mode, machine);
  if (problem.empty()) return size;
  if (named || camera.rotation)
    warn("there is no scan of ", size.width, 'x', size.height, ": ", problem);
  return std::nullopt;
}

void add_ribbon_scan(Chain& chain, ScanSize size, ScanFormat format, int fps) {
  ElementPlan& camera = chain.front();
  camera.properties["name"] = "camera";
  // RGB takes its colours from the picture's.
  camera.branch = {caps_filter(format == ScanFormat::kRgb
                                   ? concat("video/x-raw,format=RGB,width=", size.width,
                                            ",height=", size.height, ",framerate=", fps, "/1")
                                   : ribbon_format(size.width, size.height, fps))};
  camera.branch_to = "join.scan";
  chain.push_back(joint());
}

void add_scaled_scan(Chain& chain, const CameraSettings& camera) {
  const std::optional<ScanSize> size = parse_scan_size(camera.scan);
  if (!size) return;
  Chain fork = {
      {"tee", {{"name", "fork"}}, shrunk_to(size->width, size->height), "src_1", "join.scan"}};
  std::ranges::copy(shrunk_to(camera.width, camera.height), std::back_inserter(fork));
  fork.push_back(joint());
  chain.insert(chain.end() - 1, fork.begin(), fork.end());
}

}  // namespace tpu::feed
