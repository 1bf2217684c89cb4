#pragma once

#include <array>
#include <optional>

#include "models/store/open_model.h"
#include "plugins/vision/analyzer.h"

namespace tpu::gst {

/// Runs a picture-to-picture model, one frame at a time. The output is read on the input's scale:
/// the real value that stood for white there is white.
class PictureFilter {
 public:
  /// Throws Error, also for a model that does not both take and give one picture.
  PictureFilter(const store::ModelRequest& request, vision::InputRange range);

  /// The frames that need no scaling or conversion, and those that come out: RGB or grey.
  vision::FrameFormat natural_input() const;
  vision::FrameFormat output() const;

  /// `from` may be of any format; `to` is of output(). Throws Error.
  void apply(const vision::Frame& from, const vision::Frame& to, const std::atomic<bool>& cancel);

 private:
  /// pixel = stored value * gain + bias
  struct Level {
    float gain = 1, bias = 0;
  };

  void plan_levels();
  template <class T>
  void write_pixels(ByteView tensor, const vision::Frame& to) const;

  store::OpenModel model_;
  vision::TensorFormat taken_, given_;
  std::array<Level, 3> levels_;
  bool bytes_are_pixels_ = false;
  vision::FrameFormat scaled_format_;
  std::optional<vision::Scaler> scaler_;  // for scaled_format_
};

}  // namespace tpu::gst
