#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>

namespace tpu::mavlink {

/// Says when an autopilot's messages were sent, on the clock of their arrivals. Radios and routers
/// hold them up by varying times, and the autopilot's own clock shows that.
class BootClock {
 public:
  using Time = std::chrono::nanoseconds;

  /// Nothing for a stamp that is out of line, until more of them show a restart.
  std::optional<Time> when_sent(Time boot_time, Time arrival) {
    constexpr int kDrift = 1000;  // the two clocks may part by one in this many
    constexpr int kFewestStrays = 3;
    constexpr std::chrono::milliseconds kShortestStraying(500);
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
    boot_ = std::min(*boot_ + std::max(boot_time - uptime_, Time(0)) / kDrift, latest_boot);
    strays_ = 0;
    uptime_ = std::max(uptime_, boot_time);
    last_arrival_ = arrival;
    delay_ = std::max(arrival - *boot_ - boot_time, Time(0));
    return when_sent(arrival);
  }

  /// For a message with no stamp, which is as late as the last that had one.
  Time when_sent(Time arrival) const { return arrival - delay_; }

  /// False after a silence, which may have been a hold-up.
  bool knows_delay(Time arrival) const {
    return !boot_ || arrival - last_arrival_ < std::chrono::milliseconds(1500);
  }

  int restarts() const { return restarts_; }

 private:
  bool is_in_line(Time boot_time, Time arrival) const {
    constexpr std::chrono::milliseconds kMostDisorder(500), kMostEarly(250), kLongestStep(2000);
    const Time delay = arrival - boot_time - *boot_, step = boot_time - uptime_;
    // It can have restarted only since its last message, so a shorter delay is the link's.
    const bool may_have_restarted = step > kLongestStep && delay > uptime_;
    return step > -kMostDisorder && delay > -kMostEarly && !may_have_restarted;
  }

  std::optional<Time> boot_;            // when it started, judged by its quickest messages
  std::array<Time, 3> latest_boots_{};  // what the last few messages make of that
  Time uptime_{0}, delay_{0}, last_arrival_{0}, first_stray_{0};
  int strays_ = 0, restarts_ = 0;
};

}  // namespace tpu::mavlink
