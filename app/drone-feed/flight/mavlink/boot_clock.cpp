#include "app/drone-feed/flight/mavlink/boot_clock.h"

#include <algorithm>

namespace tpu::mavlink {

using namespace std::chrono_literals;

bool BootClock::is_in_line(Time boot_time, Time arrival) const {
  constexpr auto kMostDisorder = 500ms, kMostEarly = 250ms, kLongestStep = 2000ms;
  const Time delay = arrival - boot_time - *boot_, step = boot_time - uptime_;
  // It can have restarted only since its last message, so a shorter delay is the link's.
  const bool may_have_restarted = step > kLongestStep && delay > uptime_;
  return step > -kMostDisorder && delay > -kMostEarly && !may_have_restarted;
}

std::optional<BootClock::Time> BootClock::when_sent(Time boot_time, Time arrival) {
  constexpr int kDrift = 1000;  // the two clocks may part by one in this many
  constexpr int kFewestStrays = 3;
  constexpr auto kShortestStraying = 500ms;
  const bool has_restarted = strays_ >= kFewestStrays &&
                             arrival - first_stray_ >= kShortestStraying &&
                             !is_in_line(boot_time, arrival);
  if (!boot_ || has_restarted) {
    restarts_ += has_restarted;
    boot_ = arrival - boot_time;
    latest_boots_.fill(*boot_);
    uptime_ = boot_time;
  }
  // One wrong stamp must not move the start, so it takes several in a row.
  std::shift_left(latest_boots_.begin(), latest_boots_.end(), 1);
  latest_boots_.back() = arrival - boot_time;
  const Time latest_boot = std::ranges::max(latest_boots_);
  boot_ = std::min(*boot_, latest_boot);
  if (!is_in_line(boot_time, arrival)) {
    if (strays_++ == 0) first_stray_ = arrival;
    return std::nullopt;
  }
  boot_ = std::min(*boot_ + std::max(boot_time - uptime_, 0ns) / kDrift, latest_boot);
  strays_ = 0;
  uptime_ = std::max(uptime_, boot_time);
  last_arrival_ = arrival;
  delay_ = std::max(arrival - *boot_ - boot_time, 0ns);
  return when_sent(arrival);
}

bool BootClock::knows_delay(Time arrival) const {
  return !boot_ || arrival - last_arrival_ < 1500ms;
}

}  // namespace tpu::mavlink
