#pragma once

#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace tpu::gst {

/// Carries warnings from threads that must not call GStreamer to one that may.
class Warnings {
 public:
  /// Drops a repeat of the last warning, and whatever would overfill the queue.
  void add(const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (text == last_ || waiting_.size() >= kMostWaiting) return;
    waiting_.push_back(last_ = text);
  }

  std::vector<std::string> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(waiting_, {});
  }

  /// After this the last warning may be given again.
  void forget() {
    const std::lock_guard lock(mutex_);
    last_.clear();
  }

 private:
  static constexpr size_t kMostWaiting = 32;

  std::mutex mutex_;
  std::vector<std::string> waiting_;
  std::string last_;
};

}  // namespace tpu::gst
