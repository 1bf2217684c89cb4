#pragma once

#include <string>

#include "app/drone-feed/flight/mavlink/autopilot.h"

namespace tpu::mavlink {

/// Follows one aircraft among all that a link or a log carries.
class Vehicle {
 public:
  using Time = std::chrono::nanoseconds;

  struct Choice {
    uint8_t system = 0;  // with 0, there must be only one aircraft
    uint8_t gimbal = 0;  // with 0, the lowest
  };

  /// The readings' times are on the clock of the arrivals.
  Vehicle(Choice choice, reading::Handler on_reading)
      : choice_(choice), on_reading_(std::move(on_reading)) {}

  /// False if the packet is not the aircraft's.
  bool handle(const Packet& packet, Time arrival);
  /// None go to an aircraft that may be somebody else's.
  std::vector<Packet> requests(Autopilot::Needs needs, Time now);

  /// The choice, with what it left open filled in from what has come.
  Choice followed() const;
  bool is_crowded() const { return aircraft_.size() > 1; }
  /// Each says what there is to choose from and how, if that is in doubt.
  std::string aircraft_advice() const;
  std::string gimbal_advice() const;

 private:
  void note_sender(const Packet& packet, bool has_report, Time arrival);

  Choice choice_;
  reading::Handler on_reading_;
  std::set<uint8_t> aircraft_, others_;  // systems
  std::optional<Autopilot> autopilot_;
};

}  // namespace tpu::mavlink
