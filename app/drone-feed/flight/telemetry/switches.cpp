// Does what the radio's switches ask for. Each acts as it moves, so a ground station can overrule
// it until it is moved again.
#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/flight/flight_settings.h"
#include "app/drone-feed/flight/telemetry/telemetry.h"

namespace tpu::feed {
namespace {

/// Pulse widths. The gap keeps a knob from flickering, and leaves a switch's middle position low.
constexpr int kShortestPulse = 800, kLowBelow = 1600, kHighFrom = 1700, kLongestPulse = 2200;

/// Brings `is_high` up to date, and says whether it changed.
bool has_moved(const reading::Channels& channels, int channel, std::optional<bool>& is_high) {
  const int pulse = channel > 0 ? channels.pulses.at(channel - 1) : 0;
  if (pulse < kShortestPulse || pulse > kLongestPulse) return false;
  const bool high = pulse >= (is_high == true ? kLowBelow : kHighFrom);
  return std::exchange(is_high, high) != high;
}

struct Switches {
  SwitchSettings numbers;
  const Telemetry& telemetry;
  Controls& controls;
  std::optional<bool> overlay, record, mark;  // whether each was last high

  void operator()(const Frame& frame) {
    const auto channels = telemetry.channels_at(frame.time());
    if (!channels) return;
    if (has_moved(*channels, numbers.overlay, overlay)) controls.boxes = *overlay;
    if (has_moved(*channels, numbers.record, record)) controls.recording = *record;
    const bool was_low = mark == false;
    if (has_moved(*channels, numbers.mark, mark) && was_low && !controls.mark()) {
      warn("the radio's mark was not kept: give --sightings, or a folder under [sightings]");
    }
  }
};

}  // namespace

template <>
void plan_part<"view and switches">(Plan& plan, Frames& frames, Telemetry& telemetry,
                                    Controls& controls) {
  plan.declare<ViewSettings, SwitchSettings>();
  const auto flight = FlightSettings::of(plan.settings);
  plan.facts.needs_telemetry |= flight.view.has_lens() || flight.switches.any();
  if (!flight.switches.any()) return;
  plan.hooks.emplace_back([&, switches = Switches{flight.switches, telemetry, controls}] {
    return frames.clean.subscribe(switches);
  });
}

}  // namespace tpu::feed
