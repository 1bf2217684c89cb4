#include "app/drone-feed/flight/msp/message.h"

namespace tpu::msp {
namespace {

using Bytes = std::span<const uint8_t>;

constexpr uint8_t kStart = '$', kVersion1 = 'M', kVersion2 = 'X', kAsking = '<', kAnswering = '>';
constexpr size_t kPreamble = 3, kHeader1 = 5, kHeader2 = 8;
/// Nothing that we ask for is longer, and a false header holds up only this much.
constexpr size_t kLongestPayload = 128;

/// Of all that follows the preamble: an exclusive or, or in version 2 CRC-8/DVB-S2.
uint8_t checksum(Bytes message) {
  const bool second = message[1] == kVersion2;
  uint8_t sum = 0;
  for (const uint8_t byte : message.subspan(kPreamble)) {
    sum ^= byte;
    for (int bit = 0; second && bit < 8; ++bit) sum = (sum << 1) ^ (sum & 0x80 ? 0xd5 : 0);
  }
  return sum;
}

/// Looks at the start of `bytes`, and says how many it used: 0 if it needs more.
size_t read_one(Bytes bytes, const std::function<void(const Reply&)>& on_reply) {
  if (bytes[0] != kStart) return 1;
  if (bytes.size() < kPreamble) return 0;
  const bool second = bytes[1] == kVersion2;
  if ((!second && bytes[1] != kVersion1) || bytes[2] != kAnswering) return 1;
  const size_t header = second ? kHeader2 : kHeader1;
  if (bytes.size() < header) return 0;
  const size_t length = second ? bytes[6] | bytes[7] << 8 : bytes[3];
  if (length > kLongestPayload) return 1;
  if (bytes.size() <= header + length) return 0;
  if (checksum(bytes.first(header + length)) != bytes[header + length]) return 1;
  on_reply({Command(second ? bytes[4] | bytes[5] << 8 : bytes[4]), bytes.subspan(header, length)});
  return header + length + 1;
}

}  // namespace

std::vector<uint8_t> request(Command command, Bytes payload) {
  const auto low = static_cast<uint8_t>(command), length = static_cast<uint8_t>(payload.size());
  const auto high = static_cast<uint8_t>(static_cast<uint16_t>(command) >> 8);
  std::vector<uint8_t> bytes =
      high ? std::vector<uint8_t>{kStart, kVersion2, kAsking, 0, low, high, length, 0}
           : std::vector<uint8_t>{kStart, kVersion1, kAsking, length, low};
  for (const uint8_t byte : payload) bytes.push_back(byte);
  constexpr uint8_t kUnusedFlag = 0x10;
  while (high && is_console_key(checksum(bytes))) bytes[kPreamble] += kUnusedFlag;
  bytes.push_back(checksum(bytes));
  return bytes;
}

void Parser::feed(Bytes bytes, const std::function<void(const Reply&)>& on_reply) {
  pending_.insert(pending_.end(), bytes.begin(), bytes.end());
  Bytes rest = pending_;
  for (size_t used = 1; used > 0 && !rest.empty(); rest = rest.subspan(used)) {
    used = read_one(rest, on_reply);
  }
  pending_.erase(pending_.begin(), pending_.end() - std::ssize(rest));
}

}  // namespace tpu::msp
