#pragma once

#include <memory>

#include "tpuinfer/transport.h"

namespace tpu::usb {

/// The machine's real USB, in the target tpu::libusb. Every call gives the same bus, so sessions
/// share its devices. It touches no hardware until it is used. Any thread may call it.
std::shared_ptr<Bus> libusb_bus();

}  // namespace tpu::usb
