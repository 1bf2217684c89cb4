// MAVLink's framing, on plain bytes. It reads versions 1 and 2, and writes 2.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace tpu::mavlink {

/// The messages that a camera reads or writes.
enum class MessageId : uint32_t {
  kHeartbeat = 0,
  kCommandInt = 75,
  kCommandLong = 76,
  kCommandAck = 77,
  kCameraInformation = 259,
  kCameraSettings = 260,
  kStorageInformation = 261,
  kCameraCaptureStatus = 262,
  kVideoStreamInformation = 269,
  kVideoStreamStatus = 270,
};

struct Address {
  uint8_t system = 0, component = 0;
};

struct Packet {
  MessageId id = MessageId::kHeartbeat;
  Address sender;
  uint8_t sequence = 0;
  /// Zero past what was sent, which is how MAVLink 2 shortens a message.
  std::array<uint8_t, 255> payload{};
};

std::vector<uint8_t> encode(const Packet& packet);

/// Finds packets in bytes that may be cut anywhere and may hold anything. It passes on only the
/// messages above, with a right checksum, and keeps less than one packet between calls.
class Parser {
 public:
  void feed(std::span<const uint8_t> bytes, const std::function<void(const Packet&)>& on_packet);

 private:
  std::vector<uint8_t> pending_;
};

}  // namespace tpu::mavlink
