#include "app/drone-feed/outputs/outputs.h"

#include "app/drone-feed/stages/timeline.h"

namespace tpu::feed {

Outputs::Outputs(const Settings& settings) {
  if (settings.encodes()) {
    encoder_ = std::make_unique<Encoder>(settings, [this](Frame frame) { distribute(frame); });
  }
  if (settings.serves_rtsp()) {
    rtsp_ = std::make_unique<RtspServer>(settings.rtsp, [this] { encoder_->request_keyframe(); });
  }
  if (settings.udp) {
    udp_ = std::make_unique<RetriedOutput>("UDP output", RetriedOutput::Takes::kEncoded,
                                           [resolver = std::make_shared<Resolver>(*settings.udp)] {
                                             const auto destination = resolver->poll();
                                             return destination ? plan_udp(*destination) : Chain();
                                           });
  }
  if (settings.display.enabled) {
    display_ = std::make_unique<RetriedOutput>(
        "display", RetriedOutput::Takes::kRaw,
        [chain = plan_display(settings.display, Machine::probe())] { return chain; });
  }
  if (!settings.record.folder.empty()) recorder_ = std::make_unique<Recorder>(settings.record);
}

// The encoder feeds the others, and the RTSP server calls the encoder.
Outputs::~Outputs() {
  if (encoder_) encoder_->stop();
}

void Outputs::push(Frame frame) {
  const std::lock_guard lock(mutex_);
  // The source and the "no signal" picture overlap for a moment when one takes over.
  if (frame.time() <= last_time_) frame.set_time(last_time_ + kSmallestStep);
  last_time_ = frame.time();
  format_.reset(gst_caps_ref(frame.caps.get()));
  if (display_) display_->push(frame);
  if (encoder_) {
    encoder_->push(std::move(frame));
  } else {
    ++delivered_;
  }
}

void Outputs::distribute(const Frame& encoded) {
  if (udp_) udp_->push(encoded);
  if (rtsp_) rtsp_->push(encoded);
  if (recorder_) recorder_->push(encoded);
  ++delivered_;
}

void Outputs::add_result(std::string_view json) {
  if (recorder_) recorder_->add_result(json);
}

void Outputs::tick() {
  if (encoder_) encoder_->tick();
  if (rtsp_) rtsp_->tick();
  if (udp_) udp_->tick();
  if (display_) display_->tick();
}

void Outputs::finish() {
  if (encoder_) encoder_->stop();
  if (recorder_) recorder_->finish();
}

std::optional<GstVideoInfo> Outputs::format() const {
  const std::lock_guard lock(mutex_);
  GstVideoInfo info;
  if (!format_ || !gst_video_info_from_caps(&info, format_.get())) return std::nullopt;
  return info;
}

}  // namespace tpu::feed
