#pragma once

#include <mutex>

#include "app/drone-feed/outputs/encoded_inlet.h"

namespace tpu::feed {

/// An output that may not be there yet, and may fail: the display, or RTP over UDP. It is built
/// again until it works, and frames that come meanwhile pass it by.
class RetriedOutput {
 public:
  enum class Takes { kRaw, kEncoded };
  /// Gives an empty chain while it is too early to try.
  using Planner = std::function<Chain()>;

  RetriedOutput(std::string name, Takes takes, Planner planner);

  /// Any thread may call it.
  void push(const Frame& frame);
  void tick();

 private:
  void on_failure(const std::string& reason);

  std::string name_;
  Takes takes_;
  Planner planner_;
  Nanoseconds retry_at_{0};
  std::mutex mutex_;  // held to change the two below, and to read them off the loop's thread
  std::unique_ptr<Pipeline> pipeline_;
  std::optional<EncodedInlet> inlet_;
};

}  // namespace tpu::feed
