#pragma once

#include "app/drone-feed/base/status.h"
#include "app/drone-feed/video/annotator.h"
#include "app/drone-feed/video/capture.h"
#include "app/drone-feed/video/plans.h"
#include "app/drone-feed/video/video_settings.h"

namespace tpu::feed {

/// Keeps pictures coming, with the status on them: "no signal" while there is no source and, in an
/// unattended run, the source's own while there is no annotator. Nothing here waits.
class StandIns {
 public:
  StandIns(const VideoSettings& settings, Capture& capture, Frames& frames)
      : settings_(settings), capture_(capture), frames_(frames) {
    if (settings.mode != Mode::kUnattended) return;
    bypass_.emplace("bypass",
                    Chain{raw_inlet("bypass", settings.source.queue_frames), {"tpuoverlay"}, tap()},
                    Pipeline::Handlers{.on_frame = std::bind_front(&StandIns::show, this)});
    bypass_->start();
    unclaimed_ =
        capture.for_stand_in.subscribe([this](Frame& frame) { bypass_->push(std::move(frame)); });
  }

  void follow(const Status& status) {
    if (bypass_) write_status(bypass_->find("tpuoverlay"), status, settings_.mode);
    if (status.has_signal) return no_signal_.reset();
    captured_at_loss_ = capture_.count.load();
    const bool is_new = !no_signal_;
    if (is_new) {
      no_signal_.emplace(
          "no-signal picture", plan_no_signal(settings_.camera, frames_.format()),
          Pipeline::Handlers{.on_frame = std::bind_front(&StandIns::show_no_signal, this)});
    }
    write_status(no_signal_->find("tpuoverlay"), status, settings_.mode);
    if (is_new) no_signal_->start();
  }

  uint64_t no_signal_frames() const { return no_signal_frames_; }

  void finish() {
    no_signal_.reset();
    unclaimed_.reset();
    if (bypass_) bypass_->drain();
  }

 private:
  void show(Frame frame) {
    frames_.clean.send(frame);
    frames_.deliver(std::move(frame));
  }

  void show_no_signal(Frame frame) {
    if (capture_.count != captured_at_loss_) return;
    frame.set_time(uptime());
    ++no_signal_frames_;
    show(std::move(frame));
  }

  const VideoSettings settings_;
  const Capture& capture_;
  Frames& frames_;
  std::atomic<uint64_t> no_signal_frames_ = 0, captured_at_loss_ = 0;
  std::optional<Pipeline> no_signal_, bypass_;
  Subscription unclaimed_;
};

}  // namespace tpu::feed
