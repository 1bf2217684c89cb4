// What setup knows of each Raspberry Pi, and of its cameras.
#pragma once

#include <optional>

#include "app/common/computer.h"

namespace tpu::ctl {

struct Board {
  std::string_view model;    // how the device tree's name for it goes on, after "Raspberry Pi "
  std::string_view filters;  // the sections of config.txt that it reads
  std::string_view profile;  // for video that is encoded
  bool has_radio = true;     // Wi-Fi, and Bluetooth, which has the full UART before the Pi 5

  /// One that is not known counts as a Zero W.
  static const Board& named(std::string_view model);
  bool is_pi_5() const { return profile == "pi-5"; }
  /// On pins 8 and 10.
  const char* serial_port() const { return is_pi_5() ? "/dev/ttyAMA0" : "/dev/serial0"; }
};

/// The angle across a picture of that shape, if the sensor is in Raspberry Pi's own camera.
std::optional<double> usual_hfov(std::string_view sensor, double aspect);

}  // namespace tpu::ctl
