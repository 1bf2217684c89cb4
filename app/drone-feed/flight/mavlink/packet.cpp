#include "app/drone-feed/flight/mavlink/packet.h"

#include <algorithm>
#include <optional>

namespace tpu::mavlink {
namespace {

using Bytes = std::span<const uint8_t>;

constexpr uint8_t kStart1 = 0xfe, kStart2 = 0xfd;
constexpr size_t kHeader1 = 6, kHeader2 = 10, kChecksumBytes = 2, kSignatureBytes = 13;
constexpr uint8_t kSigned = 1;

std::optional<uint8_t> layout_byte(uint32_t id) {
  const auto kind = std::ranges::find(kKnownKinds, id, &MessageKind::id);
  return kind == kKnownKinds.end() ? std::nullopt : std::optional(kind->crc_extra);
}

constexpr auto kCrcTable = [] {
  std::array<uint16_t, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    uint16_t& crc = table[byte] = byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0x8408 : 0);
  }
  return table;
}();

/// CRC-16/MCRF4XX of all but the start byte.
uint16_t checksum(Bytes packet, uint8_t layout) {
  uint16_t crc = 0xffff;
  const auto add = [&crc](uint8_t byte) { crc = crc >> 8 ^ kCrcTable[(crc ^ byte) & 0xff]; };
  std::for_each(packet.begin() + 1, packet.end(), add);
  add(layout);
  return crc;
}

size_t header_size(Bytes bytes) { return bytes[0] == kStart2 ? kHeader2 : kHeader1; }

uint32_t id_of(Bytes bytes) {
  return bytes[0] == kStart2 ? bytes[7] | bytes[8] << 8 | bytes[9] << 16 : bytes[5];
}

}  // namespace

Framing frame_at(Bytes bytes) {
  if (bytes.empty()) return {Framing::kIncomplete};
  if (bytes[0] != kStart1 && bytes[0] != kStart2) return {};
  if (bytes.size() < header_size(bytes)) return {Framing::kIncomplete};
  const uint8_t flags = bytes[0] == kStart2 ? bytes[2] : 0;
  if (flags & ~kSigned) return {};
  const size_t body = header_size(bytes) + bytes[1];
  const size_t size = body + kChecksumBytes + (flags ? kSignatureBytes : 0);
  const auto layout = layout_byte(id_of(bytes));
  if (!layout) return {Framing::kUnknownMessage, size};
  if (bytes.size() < size) return {Framing::kIncomplete, size};
  if (checksum(bytes.first(body), *layout) != (bytes[body] | bytes[body + 1] << 8)) return {};
  return {Framing::kSound, size};
}

Packet decode(Bytes bytes) {
  const Bytes origin = bytes.subspan(bytes[0] == kStart2 ? 4 : 2, 3);
  Packet packet{.id = id_of(bytes), .sender = {origin[1], origin[2]}, .sequence = origin[0]};
  std::ranges::copy(bytes.subspan(header_size(bytes), bytes[1]), packet.payload.begin());
  return packet;
}

std::vector<uint8_t> encode(const Packet& packet) {
  size_t length = packet.payload.size();
  while (length > 1 && packet.payload[length - 1] == 0) --length;
  const uint32_t id = packet.id;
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
  // What looks like the start of a packet may lie inside a message that we do not know. So the
  // search goes on past one that is not complete, and a sound packet behind it proves it false.
  size_t done = pending_.size();  // or up to the first that is not complete
  for (size_t at = 0; at < pending_.size();) {
    const Bytes rest = Bytes(pending_).subspan(at);
    const Framing framing = frame_at(rest);
    if (framing.kind == Framing::kIncomplete) done = std::min(done, at);
    if (framing.kind == Framing::kSound) {
      done = pending_.size();
      on_packet(decode(rest));
    }
    at += framing.kind == Framing::kSound ? framing.size : 1;
  }
  pending_.erase(pending_.begin(), pending_.begin() + static_cast<ptrdiff_t>(done));
}

}  // namespace tpu::mavlink
