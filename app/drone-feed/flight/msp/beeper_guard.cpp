#include "app/drone-feed/flight/msp/beeper_guard.h"

#include <algorithm>

namespace tpu::msp {
namespace {

/// With the 5 s that follow each look, the beeper is free for 82 % of the time.
constexpr std::chrono::milliseconds kLook(300), kQuiet(30'000);
/// A flight controller restarts within the first, and a radio's stutter is over within the second.
constexpr std::chrono::seconds kLongestDoubt(10), kLongestDropout(1);
constexpr std::chrono::seconds kTimeToAnswer(1);

}  // namespace

bool BeeperGuard::may_ask(Time now) {
  if (!asking_until_) asking_until_ = now + kLongestDoubt;
  if (now <= *asking_until_) return true;
  is_sparing_ = true;
  if (now < *asking_until_ + kQuiet) return false;
  asking_since_ = now;
  asking_until_ = now + kLook;
  return true;
}

void BeeperGuard::take_status(bool is_lost, Time now) {
  if (is_lost) {
    asking_until_ = std::min<Time>(asking_until_.value_or(Time::max()), now + kLongestDropout);
  } else {
    asking_until_ = now + kLongestDoubt;
    is_sparing_ = false;
  }
}

bool BeeperGuard::are_answers_due(Time now) const {
  return asking_until_ && now >= asking_since_ + kTimeToAnswer &&
         now < *asking_until_ + 2 * kTimeToAnswer;
}

}  // namespace tpu::msp
