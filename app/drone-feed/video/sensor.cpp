#include "app/drone-feed/video/sensor.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "tpuinfer/error.h"

namespace tpu::feed {

std::optional<SensorMode> parse_sensor_mode(const std::string& text) {
  std::istringstream fields(text);
  SensorMode mode;
  char first = 0, second = 0;
  fields >> mode.width >> first >> mode.height >> second >> mode.bits;
  const bool sound = fields && fields.eof() && first == ':' && second == ':';
  if (!sound || mode.width <= 0 || mode.height <= 0 || mode.bits <= 0) return std::nullopt;
  return mode;
}

std::optional<SensorMode> full_field_mode(const std::string& sensor) {
  if (sensor.starts_with("ov5647")) return SensorMode{1296, 972, 10};
  if (sensor.starts_with("imx219")) return SensorMode{1640, 1232, 10};
  if (sensor.starts_with("imx708")) return SensorMode{2304, 1296, 10};
  if (sensor.starts_with("imx477")) return SensorMode{2028, 1520, 12};
  if (has_one_mode(sensor)) return SensorMode{1456, 1088, 10};
  return std::nullopt;
}

bool has_one_mode(const std::string& sensor) { return sensor.starts_with("imx296"); }

bool has_shape(const SensorMode& mode, int width, int height) {
  return std::abs(1.0 * mode.width / mode.height * height / width - 1) < 0.02;
}

// It weighs the shape far above the size, and shuns a mode that is smaller than the stream.
bool is_chosen_for(const SensorMode& mode, const std::string& sensor, int width, int height) {
  const bool has_one_shape = sensor.starts_with("imx708");
  return has_one_mode(sensor) ||
         (height >= 0.8 * mode.height && (has_one_shape || has_shape(mode, width, height)));
}

// It is in the sensor's own pixels.
std::string full_field_crop(const SensorMode& mode, int width, int height) {
  const int wide = std::min(mode.width, mode.height * width / height);
  const int high = std::min(mode.height, mode.width * height / width);
  return concat('<', mode.width - wide, ',', mode.height - high, ',', 2 * wide, ',', 2 * high, '>');
}

}  // namespace tpu::feed
