#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "plugins/vision/frame/frame.h"

namespace tpu::vision {

/// The widest and tallest picture that is served.
inline constexpr int kMaxPictureSide = 32768;

/// Where the samples of one colour channel lie.
struct Channel {
  int plane = 0;
  int offset = 0;                // of a row's first sample, in bytes
  int step = 1;                  // from one sample to the next, in bytes
  int shift_x = 0, shift_y = 0;  // 1 where two pixels share a sample

  /// The first sample that serves pixel row `y`.
  uint8_t* row(const Frame& frame, int y) const {
    return frame.planes[plane] + (y >> shift_y) * frame.strides[plane] + offset;
  }
  /// From there to the sample of pixel column `x`.
  int column(int x) const { return (x >> shift_x) * step; }
};

enum class ColorModel { kYuv, kRgb, kGray };

struct Layout {
  ColorModel model = ColorModel::kGray;
  /// Y, U, V; or G, B, R; or grey alone. So the first is always the nearest thing to brightness,
  /// and the other two have the same step and shifts.
  std::array<Channel, 3> channels;

  int channel_count() const { return model == ColorModel::kGray ? 1 : 3; }
};

const Layout& layout_of(PixelFormat pixels);

/// Throws Error for a frame that is empty or larger than kMaxPictureSide.
void check_size(const FrameFormat& format);
/// Throws Error if the frame is not of the format that was planned for, or lacks a plane.
void check_frame(const Frame& frame, const FrameFormat& planned);

/// How a YUV format encodes colour.
struct YuvEncoding {
  explicit YuvEncoding(const FrameFormat& format);

  double red, green, blue;        // shares of luma
  int black;                      // luma's code for it
  double luma_span, chroma_span;  // codes for each level of full-range RGB
};

}  // namespace tpu::vision
