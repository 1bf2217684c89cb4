#include "app/tpuctl/inference/devices.h"

#include "tpuinfer/error.h"

namespace tpu::ctl {

std::vector<Coral> probe_corals(usb::Bus& bus) {
  std::vector<Coral> corals;
  for (const usb::DeviceInfo& info : bus.list()) {
    try {
      bus.open(info.port);
      corals.push_back({info});
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kDeviceAbsent) continue;  // unplugged meanwhile
      const char* access = error.code() == ErrorCode::kDeviceBusy     ? "busy"
                           : error.code() == ErrorCode::kDeviceDenied ? "denied"
                                                                      : "failed";
      corals.push_back({info, access, error.what()});
    }
  }
  return corals;
}

}  // namespace tpu::ctl
