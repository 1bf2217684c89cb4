#pragma once

#include <map>

#include "app/drone-feed/flight/mavlink/boot_clock.h"
#include "app/drone-feed/flight/mavlink/payload.h"
#include "app/drone-feed/flight/mavlink/take_off.h"

namespace tpu::mavlink {

/// Turns one aircraft's messages into readings that mean the same whatever its firmware.
class Autopilot {
 public:
  using Time = std::chrono::nanoseconds;

  Autopilot(Address address, uint8_t gimbal_id, Time now);

  Address address() const { return address_; }
  const std::set<uint8_t>& gimbals() const { return payload_.gimbals(); }
  /// False if the packet is neither its own nor its gimbal's or camera's.
  bool handle(const Packet& packet, std::optional<Report> report, Time arrival,
              const reading::Handler& on_reading);

  struct Needs {
    bool gimbal = false, channels = false;
  };
  /// Due about once a second. Gives requests for the messages that have come too seldom, so an
  /// autopilot that restarts is asked again. A rate holds for all who share the port, so one that
  /// may be faster than ours is left alone.
  std::vector<Packet> requests(Needs needs, Time now);

 private:
  bool is_landed(Time time) const;
  /// Completes the reading, and says whether it is the best of its kind.
  bool refine(const Packet& packet, Report& report, Time time);
  bool refine(uint32_t message, reading::Attitude& attitude, Time time);
  bool is_recent(uint32_t message, Time time, Time span) const;

  Address address_;
  BootClock clock_;
  TakeOff take_off_;
  Payload payload_;
  Heartbeat beat_{};
  ExtendedSysState state_{};
  vision::Angles airframe_;
  std::array<bool, 2> has_fix_{};  // for each receiver
  std::map<uint32_t, Time> last_heard_;
  std::map<uint32_t, int> counts_;
  Time counted_since_, next_review_;
  int reviews_ = 0, restarts_ = 0;  // the reviews are those since it started
};

}  // namespace tpu::mavlink
