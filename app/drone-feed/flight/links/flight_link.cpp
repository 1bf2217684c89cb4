#include "app/drone-feed/flight/links/flight_link.h"

namespace tpu::feed {
namespace {

constexpr std::chrono::seconds kLongestSilence(3);
/// A pilot has no use for old news, so few may wait.
constexpr size_t kMostWaitingAlerts = 3;

}  // namespace

FlightLink::Advice FlightLink::serial_advice(const std::string& path, int baud,
                                             const std::string& protocol) {
  const std::string setting =
      concat("that the flight controller's port is set to ", protocol, " at ", baud, " baud");
  return {.no_bytes = concat(path, " is silent. Check that TX goes to RX each way, ", setting,
                             ", and that no login console uses ", path),
          .no_sense = concat("what comes from ", path, " is not a flight controller's ", protocol,
                             ". Check ", setting)};
}

FlightLink::FlightLink(Advice advice, bool is_needed, AlertChannel& alerts)
    : advice_(std::move(advice)),
      is_needed_(is_needed),
      alerts_(alerts, {kMostWaitingAlerts}, std::identity()) {}

void FlightLink::describe(Status& status) const {
  const std::lock_guard lock(mutex_);
  if (is_needed_ && !fault_.empty()) status.faults.push_back({"NO FC", fault_});
}

void FlightLink::heard(bool understood) {
  last_bytes_ = uptime();
  if (understood) last_understood_ = *last_bytes_;
}

void FlightLink::check_for_silence() {
  const Nanoseconds since = uptime() - kLongestSilence;
  const std::string fault = last_understood_ > since ? ""
                            : last_bytes_ > since    ? advice_.no_sense
                                                     : advice_.no_bytes;
  const std::lock_guard lock(mutex_);
  if (std::exchange(fault_, fault) == fault) return;
  fault.empty() ? say("The flight controller is heard") : warn(fault);
}

std::optional<std::string> FlightLink::next_alert(Nanoseconds spacing) {
  auto text = last_alert_ > uptime() - spacing ? std::nullopt : alerts_.take();
  if (text) last_alert_ = uptime();
  return text;
}

}  // namespace tpu::feed
