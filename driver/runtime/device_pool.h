#pragma once

#include "driver/runtime/device.h"

namespace tpu::runtime {

/// A share in one of the process's devices. The last to go closes the device.
class DeviceLease {
 public:
  /// Takes a free Coral that fits; else shares the least used one that the process has; else, if
  /// `may_wait`, starts a device that waits for one. Throws Error.
  DeviceLease(const DeviceOptions& options, bool may_wait);
  DeviceLease(const DeviceLease&) = delete;
  DeviceLease& operator=(const DeviceLease&) = delete;
  ~DeviceLease();

  Device& device() const { return *device_; }

 private:
  Device* device_;
};

}  // namespace tpu::runtime
