#pragma once

#include <atomic>
#include <mutex>

#include "app/drone-feed/base/pipeline.h"
#include "app/drone-feed/plan/plans.h"

namespace tpu::feed {

/// The one H.264 encode. It is rebuilt when the frames change their format, and when it fails.
class Encoder {
 public:
  Encoder(const Settings& settings, FrameHandler on_frame);

  /// Any thread may call these two.
  void push(Frame frame);
  void request_keyframe() { keyframe_wanted_ = true; }

  void set_bitrate(int kbps);
  /// Notices hardware that takes frames and gives nothing back.
  void tick();
  /// Lets the queued frames through first.
  void stop();
  Recipe recipe() const;

 private:
  void rebuild(const Frame& frame, bool importable);
  void on_failure(const std::string& reason);
  void take(Frame frame, Recipe recipe);

  FrameHandler on_frame_;
  std::atomic<bool> keyframe_wanted_ = false;
  std::atomic<bool> has_worked_ = false;  // this pipeline
  std::atomic<int> unanswered_ = 0;       // frames pushed since the last came out
  std::atomic<Nanoseconds> waiting_since_{};

  mutable std::mutex mutex_;  // covers the rest; the encoder's own threads never take it
  Settings settings_;
  Recipe best_;    // that has not failed
  Recipe recipe_;  // in use
  Owned<GstCaps> format_;
  bool importable_ = false;
  int generation_ = 0;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace tpu::feed
