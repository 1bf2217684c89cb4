#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

namespace tpu::msp {

/// Says when the port may be used. Betaflight takes any byte for a sign that it is on a bench, and
/// holds back its lost-model beeper for 5 s. So unless the aircraft is known not to be lost, it is
/// asked only for a moment in each half minute. One that does not answer may still hear us.
class BeeperGuard {
 public:
  using Time = std::chrono::nanoseconds;

  /// Due before anything is sent.
  bool may_ask(Time now) {
    if (!asking_until_) asking_until_ = now + kLongestDoubt;
    if (now <= *asking_until_) return true;
    is_sparing_ = true;
    if (now < *asking_until_ + kQuiet) return false;
    asking_since_ = now;
    asking_until_ = now + kLook;
    return true;
  }

  /// It is lost while it is disarmed and has no radio.
  void take_status(bool is_lost, Time now) {
    if (is_lost) {
      asking_until_ = std::min<Time>(asking_until_.value_or(Time::max()), now + kLongestDropout);
    } else {
      asking_until_ = now + kLongestDoubt;
      is_sparing_ = false;
    }
  }

  /// From the start of the first quiet until the aircraft is known not to be lost.
  bool is_sparing() const { return is_sparing_; }

  /// Whether a lack of recent answers would be the flight controller's doing, and not ours.
  bool are_answers_due(Time now) const {
    return asking_until_ && now >= asking_since_ + kTimeToAnswer &&
           now < *asking_until_ + 2 * kTimeToAnswer;
  }

 private:
  /// With the 5 s that follow each look, the beeper is free for 82 % of the time.
  static constexpr std::chrono::milliseconds kLook{300}, kQuiet{30'000};
  /// A flight controller restarts within the first, and a radio's stutter is over within the
  /// second.
  static constexpr std::chrono::seconds kLongestDoubt{10}, kLongestDropout{1};
  static constexpr std::chrono::seconds kTimeToAnswer{1};

  std::optional<Time> asking_until_;
  Time asking_since_{};
  bool is_sparing_ = false;
};

}  // namespace tpu::msp
