// The Pi's ribbon cameras. Asked for a small picture, they pick a cropped, zoomed-in mode.
#pragma once

#include <optional>
#include <string>

namespace tpu::feed {

struct SensorMode {
  int width = 0, height = 0, bits = 0;

  bool operator==(const SensorMode&) const = default;
};

/// From "WIDTH:HEIGHT:BITS".
std::optional<SensorMode> parse_sensor_mode(const std::string& text);

/// The fastest mode of a known sensor, such as "imx708_wide", that sees its whole field. Unless it
/// is the only one, it joins its pixels two by two.
std::optional<SensorMode> full_field_mode(const std::string& sensor);
bool has_one_mode(const std::string& sensor);

/// To within a part in fifty.
bool has_shape(const SensorMode& mode, int width, int height);
/// Whether libcamera is sure to pick that mode by itself for a stream of this size.
bool is_chosen_for(const SensorMode& mode, const std::string& sensor, int width, int height);
/// The most of a full-field mode that has the picture's shape, as libcamerasrc's scaler-crop.
std::string full_field_crop(const SensorMode& mode, int width, int height);

}  // namespace tpu::feed
