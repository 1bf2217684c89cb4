#include "app/drone-feed/video/stand_ins.h"

#include "app/drone-feed/video/annotator.h"
#include "app/drone-feed/video/plans.h"

namespace tpu::feed {

StandIns::StandIns(const VideoSettings& settings, Capture& capture, Frames& frames)
    : settings_(settings), capture_(capture), frames_(frames) {
  if (settings.mode != Mode::kUnattended) return;
  bypass_.emplace("bypass",
                  Chain{raw_inlet("bypass", settings.source.queue_frames), {"tpuoverlay"}, tap()},
                  Pipeline::Handlers{.on_frame = std::bind_front(&StandIns::show, this)});
  bypass_->start();
  unclaimed_ =
      capture.for_stand_in.subscribe([this](Frame& frame) { bypass_->push(std::move(frame)); });
}

void StandIns::show(Frame frame) {
  frames_.clean.send(frame);
  frames_.deliver(std::move(frame));
}

void StandIns::show_no_signal(Frame frame) {
  if (capture_.count != captured_at_loss_) return;
  frame.set_time(uptime());
  ++no_signal_frames_;
  show(std::move(frame));
}

void StandIns::follow(const Status& status) {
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

void StandIns::finish() {
  no_signal_.reset();
  unclaimed_.reset();
  if (bypass_) bypass_->drain();
}

}  // namespace tpu::feed
