#pragma once

#include <deque>
#include <optional>

#include "app/drone-feed/config/settings.h"
#include "app/drone-feed/mavlink/camera.h"

namespace tpu::feed {

/// Carries the MAVLink camera over UDP or a serial port. It never blocks, and a port or a host
/// that is not there is tried again each second.
class MavlinkLink {
 public:
  using Describe = std::function<mavlink::CameraState(const std::optional<Endpoint>& peer)>;

  /// Throws Error if the port to listen on is taken.
  MavlinkLink(const MavlinkSettings& settings, const Describe& describe);

 private:
  void beat();
  void use_socket(const Endpoint& local);
  void open_serial();
  void read_socket();
  void read_serial();
  void send(std::span<const uint8_t> bytes);

  MavlinkSettings settings_;
  std::optional<Resolver> resolver_;
  std::deque<Endpoint> peers_;  // the last heard is at the back
  Owned<GSocket> socket_;
  Descriptor serial_;
  mavlink::Camera camera_;
  Watch input_, heartbeat_;
};

}  // namespace tpu::feed
