// The framing of MSP, the MultiWii Serial Protocol of Betaflight and INAV, on plain bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace tpu::msp {

/// All that is ever sent. None but the last changes anything.
enum class Command : uint16_t {
  kApiVersion = 1,
  kFirmware = 2,
  kStatus = 101,
  kChannels = 105,
  kGps = 106,
  kAttitude = 108,
  kAltitude = 109,
  kBattery = 110,
  kClock = 247,
  kSetText = 0x3007,
};

struct Reply {
  Command command;
  std::span<const uint8_t> payload;
};

/// A disarmed flight controller that has missed the start of a request takes the rest for keys.
/// These open its command line, in two ways, and restart it in its boot loader.
constexpr bool is_console_key(uint8_t byte) { return byte == 2 || byte == '#' || byte == 'R'; }

/// In version 1 of the protocol, or in version 2 if the command's number needs that, and then its
/// checksum is no console key. The payload is under 255 bytes.
std::vector<uint8_t> request(Command command, std::span<const uint8_t> payload = {});

/// Finds replies of both versions, with a right checksum, in bytes that may be cut anywhere and may
/// hold anything. It keeps less than one reply between calls.
class Parser {
 public:
  void feed(std::span<const uint8_t> bytes, const std::function<void(const Reply&)>& on_reply);

 private:
  std::vector<uint8_t> pending_;
};

}  // namespace tpu::msp
