// MAVLink's framing, on plain bytes. It reads versions 1 and 2, and writes 2.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "app/drone-feed/flight/mavlink/dialect.h"

namespace tpu::mavlink {

struct Address {
  uint8_t system = 0, component = 0;

  bool operator==(const Address&) const = default;
};

struct Packet {
  uint32_t id = 0;
  Address sender;
  uint8_t sequence = 0;
  /// Zero past what was sent, which is how MAVLink 2 shortens a message.
  std::array<uint8_t, 255> payload{};

  /// Nothing if it holds another message.
  template <class Message>
  std::optional<Message> as() const {
    if (id != kId<Message>) return std::nullopt;
    Message message;
    std::memcpy(&message, payload.data(), sizeof message);
    return message;
  }
};

static_assert(std::endian::native == std::endian::little, "fields are copied as they lie");

template <class Message>
Packet pack(const Message& message, Address sender = {}) {
  Packet packet{kId<Message>, sender};
  std::memcpy(packet.payload.data(), &message, sizeof message);
  return packet;
}

std::vector<uint8_t> encode(const Packet& packet);

/// What lies at the start of some bytes.
struct Framing {
  enum Kind { kNoise, kIncomplete, kUnknownMessage, kSound };

  Kind kind = kNoise;
  /// What its header claims. Only a sound packet's checksum bears that out.
  size_t size = 0;
};

Framing frame_at(std::span<const uint8_t> bytes);
/// Of bytes that begin with a sound packet.
Packet decode(std::span<const uint8_t> bytes);

/// Finds packets in bytes that may be cut anywhere and may hold anything. It passes on only the
/// known messages, with a right checksum, and keeps less than one packet between calls.
class Parser {
 public:
  void feed(std::span<const uint8_t> bytes, const std::function<void(const Packet&)>& on_packet);

 private:
  std::vector<uint8_t> pending_;
};

}  // namespace tpu::mavlink
