#include "app/drone-feed/mavlink/packet.h"

#include <algorithm>
#include <optional>

namespace tpu::mavlink {
namespace {

using Bytes = std::span<const uint8_t>;

constexpr uint8_t kStart1 = 0xfe, kStart2 = 0xfd;
constexpr size_t kHeader1 = 6, kHeader2 = 10, kChecksumBytes = 2, kSignatureBytes = 13;
constexpr uint8_t kSigned = 1;

/// The checksum takes in one more byte, which stands for the message's layout.
std::optional<uint8_t> layout_byte(MessageId id) {
  switch (id) {
    case MessageId::kHeartbeat:
      return 50;
    case MessageId::kCommandInt:
      return 158;
    case MessageId::kCommandLong:
      return 152;
    case MessageId::kCommandAck:
      return 143;
    case MessageId::kCameraInformation:
      return 92;
    case MessageId::kCameraSettings:
      return 146;
    case MessageId::kStorageInformation:
      return 179;
    case MessageId::kCameraCaptureStatus:
      return 12;
    case MessageId::kVideoStreamInformation:
      return 109;
    case MessageId::kVideoStreamStatus:
      return 59;
  }
  return std::nullopt;
}

/// CRC-16/MCRF4XX of all but the start byte.
uint16_t checksum(Bytes packet, uint8_t layout) {
  uint16_t crc = 0xffff;
  const auto add = [&crc](uint8_t byte) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0x8408 : 0);
  };
  std::for_each(packet.begin() + 1, packet.end(), add);
  add(layout);
  return crc;
}

/// Looks at the start of `bytes`, and says how many it used: 0 if it needs more. The length of an
/// unknown message cannot be checked, and so is not trusted: the search goes on at its next byte.
size_t read_one(Bytes bytes, const std::function<void(const Packet&)>& on_packet) {
  if (bytes[0] != kStart1 && bytes[0] != kStart2) return 1;
  const bool second = bytes[0] == kStart2;
  const size_t header = second ? kHeader2 : kHeader1;
  if (bytes.size() < header) return 0;
  const uint8_t flags = second ? bytes[2] : 0;
  const auto id = MessageId(second ? bytes[7] | bytes[8] << 8 | bytes[9] << 16 : bytes[5]);
  const auto layout = layout_byte(id);
  if (!layout || (flags & ~kSigned)) return 1;

  const size_t body = header + bytes[1];
  const size_t whole = body + kChecksumBytes + (flags ? kSignatureBytes : 0);
  if (bytes.size() < whole) return 0;
  if (checksum(bytes.first(body), *layout) != (bytes[body] | bytes[body + 1] << 8)) return 1;
  const Bytes origin = bytes.subspan(second ? 4 : 2, 3);
  Packet packet{.id = id, .sender = {origin[1], origin[2]}, .sequence = origin[0]};
  std::copy(bytes.begin() + header, bytes.begin() + body, packet.payload.begin());
  on_packet(packet);
  return whole;
}

}  // namespace

std::vector<uint8_t> encode(const Packet& packet) {
  size_t length = packet.payload.size();
  while (length > 1 && packet.payload[length - 1] == 0) --length;
  const auto id = static_cast<uint32_t>(packet.id);
  const std::array<uint8_t, kHeader2> header = {kStart2,
                                                uint8_t(length),
                                                0,
                                                0,
                                                packet.sequence,
                                                packet.sender.system,
                                                packet.sender.component,
                                                uint8_t(id),
                                                uint8_t(id >> 8),
                                                uint8_t(id >> 16)};
  std::vector<uint8_t> bytes(kHeader2 + length);
  std::copy_n(packet.payload.begin(), length,
              std::copy(header.begin(), header.end(), bytes.begin()));
  const uint16_t crc = checksum(bytes, layout_byte(packet.id).value_or(0));
  bytes.push_back(crc & 0xff);
  bytes.push_back(crc >> 8);
  return bytes;
}

void Parser::feed(Bytes bytes, const std::function<void(const Packet&)>& on_packet) {
  pending_.insert(pending_.end(), bytes.begin(), bytes.end());
  size_t done = 0;
  while (done < pending_.size()) {
    const size_t used = read_one(Bytes(pending_).subspan(done), on_packet);
    if (used == 0) break;
    done += used;
  }
  pending_.erase(pending_.begin(), pending_.begin() + static_cast<ptrdiff_t>(done));
}

}  // namespace tpu::mavlink
