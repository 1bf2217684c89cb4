#pragma once

#include <optional>
#include <string_view>

#include "plugins/gst/glue/video.h"
#include "plugins/vision/draw/overlay.h"

namespace tpu::gst {

/// Draws on buffers. Mapping for writing may copy a whole frame, so it waits until there is
/// something to draw.
class Painter {
 public:
  /// The painting of one buffer, which stays mapped while this lives.
  class Canvas {
   public:
    Canvas(Painter& painter, const GstVideoInfo& info, GstBuffer* buffer)
        : painter_(painter), info_(info), buffer_(buffer) {}

    void draw(const vision::Result& result);
    void draw_status(std::string_view text);
    void draw_notice(std::string_view text);

   private:
    const vision::Frame& frame();
    vision::Overlay& overlay();

    Painter& painter_;
    const GstVideoInfo& info_;
    GstBuffer* buffer_;
    std::optional<MappedFrame> mapped_;
  };

  Canvas on(const GstVideoInfo& info, GstBuffer* buffer) { return {*this, info, buffer}; }

 private:
  vision::FrameFormat format_;
  std::optional<vision::Overlay> overlay_;  // for format_
};

}  // namespace tpu::gst
