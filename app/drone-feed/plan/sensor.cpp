#include "app/drone-feed/plan/sensor.h"

#include <sstream>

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
  if (sensor.starts_with("imx296")) return SensorMode{1456, 1088, 10};
  return std::nullopt;
}

}  // namespace tpu::feed
