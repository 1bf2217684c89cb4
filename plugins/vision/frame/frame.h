#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tpu::vision {

/// Named as in GStreamer. An alpha channel counts as x, and is left alone.
enum class PixelFormat {
  kI420,
  kYv12,
  kY42b,
  kY444,
  kNv12,
  kNv21,
  kYuy2,
  kUyvy,
  kGray8,
  kRgb,
  kBgr,
  kRgbx,
  kBgrx,
  kXrgb,
  kXbgr,
};

enum class ColorMatrix { kBt601, kBt709, kBt2020, kSmpte240m, kFcc };

struct FrameFormat {
  PixelFormat pixels = PixelFormat::kRgb;
  int width = 0, height = 0;
  ColorMatrix matrix = ColorMatrix::kBt601;  // of YUV formats
  bool full_range = false;                   // of YUV formats; the others are always full

  bool operator==(const FrameFormat&) const = default;
};

/// Borrowed pixels. Planes are in the order that the format stores them, so YV12's second is V.
struct Frame {
  FrameFormat format;
  std::array<uint8_t*, 3> planes{};
  std::array<ptrdiff_t, 3> strides{};
};

}  // namespace tpu::vision
