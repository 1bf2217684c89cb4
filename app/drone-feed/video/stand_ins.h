#pragma once

#include "app/drone-feed/base/status.h"
#include "app/drone-feed/video/capture.h"
#include "app/drone-feed/video/video_settings.h"

namespace tpu::feed {

/// Keeps pictures coming, with the status on them: "no signal" while there is no source and, in an
/// unattended run, the source's own while there is no annotator. Nothing here waits.
class StandIns {
 public:
  StandIns(const VideoSettings& settings, Capture& capture, Frames& frames);

  void follow(const Status& status);
  uint64_t no_signal_frames() const { return no_signal_frames_; }
  void finish();

 private:
  void show(Frame frame);
  void show_no_signal(Frame frame);

  const VideoSettings settings_;
  const Capture& capture_;
  Frames& frames_;
  std::atomic<uint64_t> no_signal_frames_ = 0, captured_at_loss_ = 0;
  std::optional<Pipeline> no_signal_, bypass_;
  Subscription unclaimed_;
};

}  // namespace tpu::feed
