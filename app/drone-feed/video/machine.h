// What the plans need to know about the computer. Tests describe a Pi by filling one in.
#pragma once

#include <functional>
#include <string>

#include "app/drone-feed/base/owned.h"

namespace tpu::feed {

struct Machine {
  std::function<bool(const std::string& factory)> has_element;
  /// True for an element that is not installed, so that --check shows a whole plan anywhere.
  std::function<bool(const std::string& factory, const std::string& property)> has_property;
  /// What a V4L2 camera offers; null if it cannot be opened.
  std::function<Owned<GstCaps>(const std::string& device)> camera_modes;
  std::string ribbon_sensor;  // such as "imx219"; empty if there is none
  std::string usb_camera;     // the first device that captures finished pictures, if any
  bool has_usb_3 = false;
  double camera_memory =
      0;  // bytes that lie in one piece, for its buffers; 0 if none are set aside

  /// Looks afresh, as cameras come and go.
  static Machine probe();
};

}  // namespace tpu::feed
