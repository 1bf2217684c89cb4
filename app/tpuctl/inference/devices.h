#pragma once

#include <string>
#include <vector>

#include "tpuinfer/transport.h"

namespace tpu::ctl {

struct Coral {
  usb::DeviceInfo info;
  std::string_view access = "free";  // or "busy", "denied" or "failed"
  std::string problem;               // if it is not free: why, and the remedy

  std::string_view state() const {
    return info.identity == usb::Identity::kBootLoader ? "boot loader" : "ready";
  }
};

/// Claims each Coral for a moment, which does not disturb a program that has it.
std::vector<Coral> probe_corals(usb::Bus& bus);

}  // namespace tpu::ctl
