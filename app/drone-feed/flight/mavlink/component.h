#pragma once

#include <bitset>

#include "app/drone-feed/flight/mavlink/messages.h"
#include "app/drone-feed/flight/mavlink/packet.h"

namespace tpu::mavlink {

/// Our place on a MAVLink network, as a vehicle's camera: bytes in, bytes out, and no input or
/// output of its own.
class Component {
 public:
  using Send = std::function<void(std::span<const uint8_t>)>;

  /// With `system_id` 0 it takes that of the first autopilot that it hears, and is 1 until then.
  Component(uint8_t system_id, Send send)
      : has_system_id_(system_id != 0),
        self_{has_system_id_ ? system_id : uint8_t{1}, kFirstCamera},
        send_(std::move(send)) {}

  Address address() const { return self_; }
  /// Autopilots send their triggers to a camera that they hear, so beside another one we take the
  /// last camera's number and no longer say that we are one. Ground stations go by the number.
  bool has_other_camera() const { return self_.component != kFirstCamera; }
  /// ArduPilot takes any heartbeat from its ground station's system as a sign that the link is up,
  /// so ours would hold off its failsafe.
  bool shares_ground_stations_id() const {
    return self_.system == kUsualGroundStation || ground_stations_[self_.system];
  }

  Packet own_heartbeat() const { return heartbeat(!has_other_camera()); }

  /// Takes any bytes at all.
  void receive(std::span<const uint8_t> bytes,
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

  /// It leaves out a heartbeat that could pass for a ground station's.
  void send(Packet packet) {
    if (packet.id == kId<Heartbeat> && shares_ground_stations_id()) return;
    packet.sender = self_;
    packet.sequence = sequence_++;
    send_(encode(packet));
  }

 private:
  static constexpr uint8_t kFirstCamera = 100, kLastCamera = 105, kUsualGroundStation = 255;

  bool has_system_id_;
  Address self_;
  Send send_;
  Parser parser_;
  std::bitset<256> ground_stations_;  // by system
  uint8_t sequence_ = 0;
};

}  // namespace tpu::mavlink
