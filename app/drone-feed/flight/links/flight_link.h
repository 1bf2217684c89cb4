#pragma once

#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/flight/flight_settings.h"
#include "app/drone-feed/flight/telemetry/telemetry.h"

namespace tpu::feed {

/// What the links to a flight controller share: they notice silence, and hold alerts until the link
/// has room for them.
class FlightLink : public Part {
 public:
  void describe(Status& status) const override;

 protected:
  /// The causes of a silence, with their remedies.
  struct Advice {
    std::string no_bytes, no_sense;
  };

  /// For a port on which the flight controller must be set to speak that protocol.
  static Advice serial_advice(const std::string& path, int baud, const std::string& protocol);

  /// Silence is always worth a warning. It is a fault if the telemetry `is_needed`.
  FlightLink(Advice advice, bool is_needed, AlertChannel& alerts);

  /// Says that bytes have come, and whether the flight controller was understood.
  void heard(bool understood);
  /// Due at least once a second.
  void check_for_silence();
  /// The oldest, unless the last was given less than `spacing` ago.
  std::optional<std::string> next_alert(Nanoseconds spacing);

 private:
  Advice advice_;
  bool is_needed_;
  Nanoseconds last_understood_ = uptime();
  std::optional<Nanoseconds> last_bytes_, last_alert_;
  mutable std::mutex mutex_;  // covers fault_
  std::string fault_;
  Inbox<std::string> alerts_;
};

}  // namespace tpu::feed
