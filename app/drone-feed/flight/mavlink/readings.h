// The autopilot's messages that hold readings.
#pragma once

#include "app/drone-feed/flight/mavlink/packet.h"
#include "app/drone-feed/flight/telemetry/readings.h"

namespace tpu::mavlink {

struct Report {
  reading::Reading reading;
  /// When it was measured, since the sender started, if the message says.
  std::optional<std::chrono::milliseconds> boot_time;
  uint8_t device = 0;  // which gimbal or camera
};

/// Nothing for another message, or for one whose values are unknown or impossible.
std::optional<Report> read_report(const Packet& packet);

}  // namespace tpu::mavlink
