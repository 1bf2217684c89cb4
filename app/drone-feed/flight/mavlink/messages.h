// The messages that a camera reads and writes, from MAVLink's common dialect.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "app/drone-feed/flight/mavlink/packet.h"
#include "app/drone-feed/flight/telemetry/readings.h"

namespace tpu::mavlink {

/// What the camera says of itself.
struct CameraState {
  uint32_t uptime_ms = 0;
  /// rtsp://... or udp://...; empty if there is no stream that a ground station could open.
  std::string uri;
  uint16_t width = 0, height = 0;
  float frame_rate = 0;
  uint32_t bits_per_second = 0;
  bool can_record = false, recording = false, can_mark = false;
  bool is_in_photo_mode = false;
  int32_t photos = 0;  // taken so far
  reading::Position position;
};

struct Command {
  uint16_t id = 0;
  Address target;
  std::array<float, 4> parameters{};
  bool shoots = false;  // its fifth parameter is 1
};

enum class CommandResult : uint8_t { kAccepted = 0, kDenied = 2, kUnsupported = 3, kFailed = 4 };

/// The only command that is ever sent.
inline constexpr uint16_t kSetMessageInterval = 511;

/// From COMMAND_LONG or COMMAND_INT.
std::optional<Command> read_command(const Packet& packet);
/// Of something that travels, which an antenna tracker's autopilot does not.
bool is_autopilot_heartbeat(const Packet& packet);
bool is_ground_station_heartbeat(const Packet& packet);
/// Ours, which a router may send back, does not count.
bool is_other_camera_heartbeat(const Packet& packet);

Packet heartbeat(bool as_camera);
Packet acknowledgement(uint16_t command, CommandResult result, Address asker);
/// A ground station shows it. Beyond 50 bytes it loses the end of its label, and keeps the distance
/// and bearing that follow that.
Packet status_text(std::string_view text);
Packet interval_request(Address autopilot, uint32_t message, int per_second);
/// Of the last of the state's photos.
Packet image_captured(const CameraState& state);
/// Nothing for a message that a camera does not report.
std::optional<Packet> report(uint32_t id, const CameraState& state);

}  // namespace tpu::mavlink
