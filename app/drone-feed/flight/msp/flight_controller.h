#pragma once

#include <string>
#include <string_view>

#include "app/drone-feed/flight/msp/beeper_guard.h"
#include "app/drone-feed/flight/msp/message.h"
#include "app/drone-feed/flight/telemetry/readings.h"

namespace tpu::msp {

/// Betaflight or INAV, which say nothing unless they are asked. It has no input or output of its
/// own.
class FlightController {
 public:
  using Time = std::chrono::nanoseconds;
  static constexpr std::chrono::milliseconds kPollInterval{50};

  FlightController(bool needs_channels, reading::Handler on_reading)
      : needs_channels_(needs_channels), on_reading_(std::move(on_reading)) {}

  /// The requests that are due now. While there are none, nothing else may be sent either.
  std::vector<uint8_t> poll(Time now);
  /// Takes any bytes at all. False if they complete no reply.
  bool receive(std::span<const uint8_t> bytes, Time arrival);

  /// What puts the text, shortened to fit, in the OSD's first custom message. It is empty unless
  /// the firmware has those. A request must follow it, to cancel any letter taken for a key.
  std::vector<uint8_t> show(std::string_view text) const;
  /// Whether the firmware is known to have none.
  bool lacks_custom_messages() const;

  const BeeperGuard& guard() const { return guard_; }

 private:
  void handle(const Reply& reply, Time arrival);
  void handle_status(std::span<const uint8_t> payload, Time arrival);
  void handle_gps(std::span<const uint8_t> payload, Time arrival);
  /// Whether it is known to be other than Betaflight of that version or later.
  bool is_without(int api_version) const;

  struct Height {
    Time time;
    double metres, climb;
  };

  bool needs_channels_;
  reading::Handler on_reading_;
  Parser parser_;
  BeeperGuard guard_;
  unsigned polls_ = 0;
  bool is_in_step_ = false;  // it has answered since the last poll
  bool is_armed_ = false;
  std::string firmware_;  // its four letters
  int api_version_ = 0;   // 147 for 1.47
  std::optional<Height> height_, unchecked_height_;
  vision::Place last_place_;
};

}  // namespace tpu::msp
