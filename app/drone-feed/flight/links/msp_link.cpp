// Polls Betaflight or INAV over a serial port, and shows alerts on Betaflight's OSD.
#include "app/drone-feed/flight/links/flight_link.h"
#include "app/drone-feed/flight/links/serial_port.h"
#include "app/drone-feed/flight/msp/flight_controller.h"

namespace tpu::feed {
namespace {

/// A text stays for at least the first of these, and at most the second.
constexpr std::chrono::seconds kTimeToRead(2), kTimeOnOsd(5);

class MspLink final : public FlightLink {
 public:
  MspLink(const FlightSettings& settings, Telemetry& telemetry, AlertChannel& alerts)
      : FlightLink(serial_advice(settings.msp.serial, settings.msp.baud, "MSP"), true, alerts),
        controller_(settings.switches.any(), std::bind_front(&Telemetry::add, &telemetry)),
        port_(settings.msp.serial, settings.msp.baud, "MSP",
              [this](std::span<const uint8_t> bytes) {
                heard(controller_.receive(bytes, uptime()));
              }),
        ticker_(watch_interval(msp::FlightController::kPollInterval, [this] { tick(); })) {}

  void finish() override {
    if (!controller_.guard().is_sparing()) port_.send(controller_.show(""));
  }

 private:
  void tick() {
    const std::vector<uint8_t> requests = controller_.poll(uptime());
    // One that falls in a quiet is dropped, as it would be old news afterwards.
    const std::optional<std::string> alert = next_alert(kTimeToRead);
    if (!requests.empty()) {
      update_osd(alert);
      port_.send(requests);
    }
    if (controller_.guard().are_answers_due(uptime())) check_for_silence();
    const bool is_sparing = controller_.guard().is_sparing();
    if (std::exchange(was_sparing_, is_sparing) == is_sparing) return;
    say(is_sparing ? "The aircraft may be lost, so the flight controller is asked only every 30 s, "
                     "which lets its beeper sound"
                   : "The flight controller is asked at the full rate again");
  }

  void update_osd(const std::optional<std::string>& alert) {
    if (!alert && uptime() < blank_at_) return;
    // A blank is repeated, as a flight controller that restarts shows the message's name.
    port_.send(controller_.show(alert.value_or("")));
    blank_at_ = uptime() + (alert ? kTimeOnOsd : kTimeToRead);
    if (alert && controller_.lacks_custom_messages() && !std::exchange(has_said_no_osd_, true)) {
      say("Alerts are not shown on the OSD, which needs Betaflight 2025.12 or later");
    }
  }

  msp::FlightController controller_;
  SerialPort port_;
  Nanoseconds blank_at_{0};
  bool has_said_no_osd_ = false, was_sparing_ = false;
  Watch ticker_;
};

}  // namespace

template <>
void plan_part<"msp">(Plan& plan, Telemetry& telemetry, AlertChannel& alerts) {
  plan.declare<MspSettings>();
  const auto flight = FlightSettings::of(plan.settings);
  if (flight.msp.serial.empty()) return;
  plan.add({.tag = "msp",
            .name = "the MSP link",
            .alarm = "NO FC",
            .summary = concat("MSP uses ", flight.msp.serial, " at ", flight.msp.baud, " baud"),
            .open = [&, flight] { return std::make_unique<MspLink>(flight, telemetry, alerts); }});
}

}  // namespace tpu::feed
