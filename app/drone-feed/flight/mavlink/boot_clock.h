#pragma once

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
  std::optional<Time> when_sent(Time boot_time, Time arrival);
  /// For a message with no stamp, which is as late as the last that had one.
  Time when_sent(Time arrival) const { return arrival - delay_; }
  /// False after a silence, which may have been a hold-up.
  bool knows_delay(Time arrival) const;
  int restarts() const { return restarts_; }

 private:
  bool is_in_line(Time boot_time, Time arrival) const;

  std::optional<Time> boot_;            // when it started, judged by its quickest messages
  std::array<Time, 3> latest_boots_{};  // what the last few messages make of that
  Time uptime_{0}, delay_{0}, last_arrival_{0}, first_stray_{0};
  int strays_ = 0, restarts_ = 0;
};

}  // namespace tpu::mavlink
