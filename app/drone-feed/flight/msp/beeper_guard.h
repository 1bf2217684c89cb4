#pragma once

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
  bool may_ask(Time now);
  /// It is lost while it is disarmed and has no radio.
  void take_status(bool is_lost, Time now);

  /// From the start of the first quiet until the aircraft is known not to be lost.
  bool is_sparing() const { return is_sparing_; }
  /// Whether a lack of recent answers would be the flight controller's doing, and not ours.
  bool are_answers_due(Time now) const;

 private:
  std::optional<Time> asking_until_;
  Time asking_since_{};
  bool is_sparing_ = false;
};

}  // namespace tpu::msp
