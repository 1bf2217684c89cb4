#pragma once

#include <span>
#include <string>

#include "app/drone-feed/base/loop.h"

namespace tpu::feed {

/// It calls back on the current loop, and ends that loop if the port goes. It sleeps on that loop's
/// thread.
class SerialPort {
 public:
  using Receiver = std::function<void(std::span<const uint8_t>)>;

  /// Throws Error, which names the protocol.
  SerialPort(std::string path, int baud, const std::string& protocol, Receiver receiver);

  /// What does not go out is lost, as on any radio link.
  void send(std::span<const uint8_t> bytes);

 private:
  void read_some();

  std::string path_;
  Receiver receiver_;
  Descriptor port_;
  Watch input_;
};

}  // namespace tpu::feed
