// The fields of the messages, from MAVLink's common dialect.
#pragma once

#include <optional>
#include <string>

#include "app/drone-feed/mavlink/packet.h"

namespace tpu::mavlink {

/// What the camera says of itself.
struct CameraState {
  uint32_t uptime_ms = 0;
  /// rtsp://... or udp://...; empty if there is no stream that a ground station could open.
  std::string uri;
  uint16_t width = 0, height = 0;
  float frame_rate = 0;
  uint32_t bits_per_second = 0;
  bool recording = false;
};

struct Command {
  uint16_t id = 0;
  Address target;
  float first = 0, second = 0;  // parameters
};

enum class CommandResult : uint8_t { kAccepted = 0, kDenied = 2, kUnsupported = 3 };

/// From COMMAND_LONG or COMMAND_INT.
std::optional<Command> read_command(const Packet& packet);
bool is_autopilot_heartbeat(const Packet& packet);

Packet heartbeat();
Packet acknowledgement(uint16_t command, CommandResult result, Address asker);
/// Nothing for a message that a camera does not report.
std::optional<Packet> report(MessageId id, const CameraState& state);

}  // namespace tpu::mavlink
