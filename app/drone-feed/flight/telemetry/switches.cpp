#include "app/drone-feed/flight/telemetry/switches.h"

#include "app/drone-feed/base/log.h"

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

}  // namespace

void Switches::follow(OutputHost& host, Nanoseconds time) {
  const auto channels = channels_.any() ? host.telemetry().channels_at(time) : std::nullopt;
  if (!channels) return;
  if (has_moved(*channels, channels_.overlay, overlay_)) host.controls().boxes = *overlay_;
  if (has_moved(*channels, channels_.record, record_)) host.set_recording(*record_);
  const bool was_low = mark_ == false;
  if (has_moved(*channels, channels_.mark, mark_) && was_low && !host.mark()) {
    warn("the radio's mark was not kept: give --sightings, or a folder under [sightings]");
  }
}

}  // namespace tpu::feed
