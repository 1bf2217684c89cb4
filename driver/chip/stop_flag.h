#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "tpuinfer/error.h"

namespace tpu::chip {

using Clock = std::chrono::steady_clock;

/// Lets one thread end another's waits.
class StopFlag {
 public:
  void raise() {
    const std::lock_guard lock(mutex_);
    raised_ = true;
    changed_.notify_all();
  }

  /// Returns true as soon as the flag is raised, or false after the time.
  bool wait(Clock::duration time) const {
    std::unique_lock lock(mutex_);
    if (time > Clock::duration::zero()) changed_.wait_for(lock, time, [this] { return raised_; });
    return raised_;
  }

  /// The same, but it throws Error(kCancelled).
  void pause(Clock::duration time) const {
    if (wait(time)) fail(ErrorCode::kCancelled, "stopped");
  }

  void check() const { pause({}); }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  bool raised_ = false;
};

}  // namespace tpu::chip
