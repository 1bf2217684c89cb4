#pragma once

#include "app/drone-feed/mavlink/messages.h"

namespace tpu::mavlink {

/// A MAVLink camera that can be discovered: bytes in, packets out, and no input or output of its
/// own. It reports and acknowledges, and never sends a command.
class Camera {
 public:
  using Send = std::function<void(std::span<const uint8_t>)>;
  using Describe = std::function<CameraState()>;

  /// With `system_id` 0 it takes that of the first autopilot that it hears, and is 1 until then.
  Camera(uint8_t system_id, Describe describe, Send send);

  /// Takes any bytes at all, and answers the requests among them.
  void receive(std::span<const uint8_t> bytes);
  /// Due once a second.
  void send_heartbeat();

 private:
  void handle(const Packet& packet);
  void answer(const Command& command, Address asker);
  void send(Packet packet);

  bool has_system_id_;
  Address self_;
  Describe describe_;
  Send send_;
  Parser parser_;
  uint8_t sequence_ = 0;
};

}  // namespace tpu::mavlink
