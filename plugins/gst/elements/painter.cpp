#include "plugins/gst/elements/painter.h"

namespace tpu::gst {

void Painter::Canvas::draw(const vision::Result& result) {
  const bool has_badge = result.backend == Backend::kSim;
  if (has_badge || !result.objects.empty() || !result.classes.empty() || !result.areas.empty())
    overlay().draw(frame(), result);
}

void Painter::Canvas::draw_status(std::string_view text) {
  if (!text.empty()) overlay().draw_status(frame(), text);
}

void Painter::Canvas::draw_notice(std::string_view text) {
  if (!text.empty()) overlay().draw_notice(frame(), text);
}

const vision::Frame& Painter::Canvas::frame() {
  if (!mapped_) mapped_.emplace(info_, buffer_, GST_MAP_READWRITE);
  return mapped_->frame();
}

vision::Overlay& Painter::Canvas::overlay() {
  const vision::FrameFormat& format = frame().format;
  if (!painter_.overlay_ || painter_.format_ != format) {
    painter_.overlay_.emplace(format);
    painter_.format_ = format;
  }
  return *painter_.overlay_;
}

}  // namespace tpu::gst
