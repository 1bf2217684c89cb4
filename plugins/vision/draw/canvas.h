#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "plugins/vision/frame/layout.h"

namespace tpu::vision {

struct Rgb {
  uint8_t red = 0, green = 0, blue = 0;
};

/// A colour as a format stores it, in the order of Layout::channels.
using Ink = std::array<uint8_t, 3>;

Ink make_ink(Rgb color, const FrameFormat& format);

/// Rounded down. Shapes on even coordinates share no chroma with what is beside them.
inline int even(int value) { return value & ~1; }

struct Point {
  int x = 0, y = 0;
};

/// In pixels, without its right and bottom edges.
struct Rect {
  int left = 0, top = 0, right = 0, bottom = 0;

  int width() const { return right - left; }
  int height() const { return bottom - top; }
  int area() const { return width() * height(); }
  Rect inset(int by) const { return {left + by, top + by, right - by, bottom - by}; }
  bool overlaps(const Rect& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
};

/// A pixel of a glyph, and how much of it the glyph covers.
struct Dot {
  static constexpr int kLevels = 16;

  int16_t x = 0, y = 0;
  uint8_t level = 0;
};

/// A plate's colour, then each step from there to the colour of its text. Smooth text then needs
/// no reading from the frame.
using Shades = std::array<Ink, Dot::kLevels>;

Shades make_shades(Rgb plate, Rgb text, const FrameFormat& format);

/// Opaque writes to a frame of any format, clipped to it. A chroma sample is written if any of its
/// pixels is, so shapes on even coordinates have the cleanest edges.
class Canvas {
 public:
  explicit Canvas(const Frame& frame)
      : frame_(frame),
        layout_(layout_of(frame.format.pixels)),
        channels_(layout_.channel_count()) {}

  /// One that leaves a YUV frame's chroma alone, for shapes that are finer than it.
  Canvas without_chroma() const;

  void fill(Rect rect, const Ink& ink) const;
  /// The inner `thickness` pixels of the rectangle. `gap` is how much is left out in the middle of
  /// its top and bottom, and of its sides.
  void outline(const Rect& rect, int thickness, const Ink& ink, Point gap = {}) const;
  void line(Point from, Point to, int thickness, const Ink& ink) const;
  void disc(Point centre, int radius, const Ink& ink) const;
  /// For a plate of the first shade, whose chroma stays. No dot lies outside `bounds`.
  void stamp(Point origin, std::span<const Dot> dots, const Rect& bounds,
             const Shades& shades) const;

 private:
  /// False if nothing is left.
  bool clip(Rect& rect) const;
  void fill_clipped(std::span<const Rect> rects, const Ink& ink) const;

  const Frame& frame_;
  const Layout& layout_;
  int channels_;
};

}  // namespace tpu::vision
