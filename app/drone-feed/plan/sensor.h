// The Pi's ribbon cameras. Asked for a small picture, they pick a cropped, zoomed-in mode.
#pragma once

#include <optional>
#include <string>

namespace tpu::feed {

struct SensorMode {
  int width = 0, height = 0, bits = 0;
};

/// From "WIDTH:HEIGHT:BITS".
std::optional<SensorMode> parse_sensor_mode(const std::string& text);

/// The fastest mode of a known sensor, such as "imx708_wide", that sees its whole field.
std::optional<SensorMode> full_field_mode(const std::string& sensor);

}  // namespace tpu::feed
