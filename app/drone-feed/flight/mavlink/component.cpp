#include "app/drone-feed/flight/mavlink/component.h"

#include "app/drone-feed/flight/mavlink/messages.h"

namespace tpu::mavlink {

Component::Component(uint8_t system_id, Send send)
    : has_system_id_(system_id != 0),
      self_{has_system_id_ ? system_id : uint8_t{1}, kFirstCamera},
      send_(std::move(send)) {}

Packet Component::own_heartbeat() const { return heartbeat(!has_other_camera()); }

void Component::receive(std::span<const uint8_t> bytes,
                        const std::function<void(const Packet&)>& on_packet) {
  parser_.feed(bytes, [&](const Packet& packet) {
    if (!has_system_id_ && is_autopilot_heartbeat(packet)) {
      has_system_id_ = true;
      self_.system = packet.sender.system;
      send(own_heartbeat());
    }
    if (is_ground_station_heartbeat(packet)) ground_stations_.set(packet.sender.system);
    if (has_system_id_ && packet.sender.system == self_.system &&
        is_other_camera_heartbeat(packet)) {
      self_.component = kLastCamera;
    }
    on_packet(packet);
  });
}

void Component::send(Packet packet) {
  if (packet.id == kId<Heartbeat> && shares_ground_stations_id()) return;
  packet.sender = self_;
  packet.sequence = sequence_++;
  send_(encode(packet));
}

}  // namespace tpu::mavlink
