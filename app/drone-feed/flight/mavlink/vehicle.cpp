#include "app/drone-feed/flight/mavlink/vehicle.h"

#include "app/drone-feed/flight/mavlink/messages.h"
#include "tpuinfer/error.h"

namespace tpu::mavlink {
namespace {

constexpr uint8_t kAutopilotComponent = 1;

std::string listed(const std::set<uint8_t>& ids) {
  std::string text;
  for (const int id : ids)
    text += concat(text.empty() ? "" : id == *ids.rbegin() ? " and " : ", ", id);
  return text;
}

}  // namespace

bool Vehicle::handle(const Packet& packet, Time arrival) {
  if (choice_.system != 0 && packet.sender.system != choice_.system) return false;
  const std::optional<Report> report = read_report(packet);
  note_sender(packet, report && !std::holds_alternative<reading::Clock>(report->reading), arrival);
  return autopilot_ && autopilot_->handle(packet, report, arrival, on_reading_);
}

// A log may begin long before its first heartbeat, so reports count until one says otherwise.
void Vehicle::note_sender(const Packet& packet, bool has_report, Time arrival) {
  const auto [system, component] = packet.sender;
  const bool is_usual = component == kAutopilotComponent;
  const size_t known = aircraft_.size();
  if (is_autopilot_heartbeat(packet) || (is_usual && has_report && !others_.contains(system))) {
    aircraft_.insert(system);
    const bool is_better = autopilot_ && is_usual && autopilot_->address().system == system &&
                           autopilot_->address() != packet.sender;
    if (!autopilot_ || is_better) autopilot_.emplace(packet.sender, choice_.gimbal, arrival);
  } else if (is_usual && packet.id == kId<Heartbeat> && !choice_.system) {
    others_.insert(system);
    aircraft_.erase(system);
    if (autopilot_ && autopilot_->address().system == system) autopilot_.reset();
  }
  if (known > 0 && aircraft_.size() != known) on_reading_(arrival, reading::Crowd{is_crowded()});
}

std::vector<Packet> Vehicle::requests(Autopilot::Needs needs, Time now) {
  return autopilot_ && !is_crowded() ? autopilot_->requests(needs, now) : std::vector<Packet>();
}

Vehicle::Choice Vehicle::followed() const {
  if (!autopilot_) return choice_;
  const std::set<uint8_t>& gimbals = autopilot_->gimbals();
  return {autopilot_->address().system,
          choice_.gimbal || gimbals.empty() ? choice_.gimbal : *gimbals.begin()};
}

std::string Vehicle::aircraft_advice() const {
  if (!is_crowded()) return "";
  return concat("there are several aircraft, systems ", listed(aircraft_),
                ", so nothing gets a position. Set system_id under [mavlink] to the camera's");
}

std::string Vehicle::gimbal_advice() const {
  if (!autopilot_ || autopilot_->gimbals().empty()) return "";
  const std::set<uint8_t>& gimbals = autopilot_->gimbals();
  if (choice_.gimbal ? gimbals.contains(choice_.gimbal) : gimbals.size() == 1) return "";
  return concat("gimbal ", int{followed().gimbal}, " is followed, and the aircraft reports ",
                listed(gimbals), ". Set gimbal_id under [view] to the camera's");
}

}  // namespace tpu::mavlink
