// What an autopilot would send, and a ground station would log.
#pragma once

#include "app/drone-feed/flight/mavlink/readings.h"

namespace tpu::mavlink {

/// The message in which an autopilot of system 1 would give it. For tiles, which none would, it is
/// an empty ENCAPSULATED_DATA.
Packet write_report(const reading::Reading& reading, std::chrono::milliseconds boot_time);

std::vector<uint8_t> log_entry(UtcTime time, const Packet& packet);

}  // namespace tpu::mavlink
