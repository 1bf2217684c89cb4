#include "plugins/vision/draw/canvas.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

namespace tpu::vision {
namespace {

uint8_t to_byte(double value) { return std::clamp<long>(std::lround(value), 0, 255); }

/// The samples of one channel that a rectangle touches.
struct Samples {
  Samples(uint8_t* origin, ptrdiff_t row_stride, const Channel& channel, const Rect& rect)
      : corner(origin + (rect.top >> channel.shift_y) * row_stride + channel.column(rect.left)),
        stride(row_stride),
        columns(((rect.right - 1) >> channel.shift_x) - (rect.left >> channel.shift_x) + 1),
        rows(((rect.bottom - 1) >> channel.shift_y) - (rect.top >> channel.shift_y) + 1) {}

  template <class Visit>
  void each_row(Visit visit) const {
    uint8_t* row = corner;
    for (int left = rows; left > 1; --left, row += stride) visit(row);
    visit(row);
  }

  uint8_t* corner;
  ptrdiff_t stride;
  int columns, rows;
};

template <class T>
void put(uint32_t pattern, uint8_t* to) {
  const auto part = static_cast<T>(pattern);
  std::memcpy(to, &part, sizeof part);
}

/// Fills `size` bytes of each row with a byte, or with a pair if `size` is even. Most shapes are
/// thin lines, for which a call of memset costs more than it saves.
[[gnu::always_inline]] inline void fill_runs(Samples samples, int size, uint32_t pattern) {
  if (size == 1) return samples.each_row([=](uint8_t* row) { put<uint8_t>(pattern, row); });
  if (size == 2) return samples.each_row([=](uint8_t* row) { put<uint16_t>(pattern, row); });
  if (size < 4) {
    return samples.each_row([=](uint8_t* row) {
      put<uint16_t>(pattern, row);
      put<uint8_t>(pattern, row + 2);
    });
  }
  // The last words overlap those before them.
  const int half = std::min(size - 4, 4);
  samples.each_row([=](uint8_t* row) {
    uint8_t* const last = row + size - 4 - half;
    for (; row < last; row += 8) {
      put<uint32_t>(pattern, row);
      asm("");  // or GCC's vectoriser would store single bytes on ARMv6
      put<uint32_t>(pattern, row + 4);
    }
    put<uint32_t>(pattern, last);
    put<uint32_t>(pattern, last + half);
  });
}

/// For a channel whose samples touch, or two that alternate.
template <int kStep, int kShift>
void fill_plane(uint8_t* origin, ptrdiff_t stride, std::span<const Rect> rects, uint32_t pattern) {
  for (const Rect& rect : rects) {
    const Samples samples(origin, stride, {.step = kStep, .shift_x = kShift, .shift_y = kShift},
                          rect);
    fill_runs(samples, kStep * samples.columns, pattern);
  }
}

void fill_channel(const Frame& frame, const Channel& channel, std::span<const Rect> rects,
                  uint8_t value) {
  uint8_t* const origin = channel.row(frame, 0);
  const ptrdiff_t stride = frame.strides[channel.plane];
  const int step = channel.step;
  if (step == 1 && channel.shift_x == channel.shift_y) {
    const auto fill = channel.shift_x == 0 ? fill_plane<1, 0> : fill_plane<1, 1>;
    return fill(origin, stride, rects, value * 0x01010101U);
  }
  for (const Rect& rect : rects) {
    const Samples samples(origin, stride, channel, rect);
    samples.each_row([=](uint8_t* row) {
#pragma GCC unroll 4
      for (int x = 0; x < samples.columns; ++x) row[x * step] = value;
    });
  }
}

/// Most of what a label costs. `Step` is a constant for the usual luma, which spares a product.
template <class Step>
void put_dots(std::span<const Dot> dots, const Shades& shades, int channel, uint8_t* origin,
              ptrdiff_t stride, Step step) {
  const uint8_t* const inks = reinterpret_cast<const uint8_t*>(&shades) + channel;
#pragma GCC unroll 4
  for (const Dot& dot : dots) origin[dot.y * stride + dot.x * step] = inks[dot.level * sizeof(Ink)];
}

}  // namespace

Ink make_ink(Rgb color, const FrameFormat& format) {
  const ColorModel model = layout_of(format.pixels).model;
  if (model == ColorModel::kRgb) return {color.green, color.blue, color.red};
  const YuvEncoding yuv(format);
  const double luma = yuv.red * color.red + yuv.green * color.green + yuv.blue * color.blue;
  if (model == ColorModel::kGray) return {to_byte(luma)};
  return {to_byte(yuv.black + luma * yuv.luma_span),
          to_byte(128 + (color.blue - luma) / (2 * (1 - yuv.blue)) * yuv.chroma_span),
          to_byte(128 + (color.red - luma) / (2 * (1 - yuv.red)) * yuv.chroma_span)};
}

Shades make_shades(Rgb plate, Rgb text, const FrameFormat& format) {
  const Ink from = make_ink(plate, format), to = make_ink(text, format);
  Shades shades;
  for (int level = 0; level < Dot::kLevels; ++level) {
    for (size_t c = 0; c < from.size(); ++c) {
      shades[level][c] = from[c] + (to[c] - from[c]) * level / (Dot::kLevels - 1);
    }
  }
  return shades;
}

Canvas Canvas::without_chroma() const {
  Canvas canvas = *this;
  if (layout_.model == ColorModel::kYuv) canvas.channels_ = 1;
  return canvas;
}

bool Canvas::clip(Rect& rect) const {
  rect = {std::max(rect.left, 0), std::max(rect.top, 0), std::min(rect.right, frame_.format.width),
          std::min(rect.bottom, frame_.format.height)};
  return rect.width() > 0 && rect.height() > 0;
}

void Canvas::fill_clipped(std::span<const Rect> rects, const Ink& ink) const {
  const auto& [first, u, v] = layout_.channels;
  fill_channel(frame_, first, rects, ink[0]);
  if (channels_ == 1) return;
  if (u.step == 2) {  // NV12 or NV21
    const uint32_t pair = ink[1] << 8 * u.offset | ink[2] << 8 * v.offset;
    return fill_plane<2, 1>(frame_.planes[1], frame_.strides[1], rects, pair * 0x00010001U);
  }
  fill_channel(frame_, u, rects, ink[1]);
  fill_channel(frame_, v, rects, ink[2]);
}

void Canvas::fill(Rect rect, const Ink& ink) const {
  if (clip(rect)) fill_clipped({&rect, 1}, ink);
}

void Canvas::outline(const Rect& rect, int thickness, const Ink& ink, Point gap) const {
  if (std::min(rect.width(), rect.height()) <= 2 * thickness) return fill(rect, ink);
  std::array<Rect, 8> parts;
  size_t count = 0;
  const auto add = [&](Rect part) {
    if (clip(part)) parts[count++] = part;
  };
  const int across = (rect.width() - gap.x) / 2, down = (rect.height() - gap.y) / 2;
  for (const int y : {rect.top, rect.bottom - thickness}) {
    add({rect.left, y, gap.x > 0 ? rect.left + across : rect.right, y + thickness});
    if (gap.x > 0) add({rect.right - across, y, rect.right, y + thickness});
  }
  const int top = rect.top + thickness, bottom = rect.bottom - thickness;
  for (const int x : {rect.left, rect.right - thickness}) {
    add({x, top, x + thickness, gap.y > 0 ? rect.top + down : bottom});
    if (gap.y > 0) add({x, rect.bottom - down, x + thickness, bottom});
  }
  fill_clipped({parts.data(), count}, ink);
}

// One rectangle for each run of pixels along the longer axis.
void Canvas::line(Point from, Point to, int thickness, const Ink& ink) const {
  const bool steep = std::abs(to.y - from.y) > std::abs(to.x - from.x);
  if (steep) {
    std::swap(from.x, from.y);
    std::swap(to.x, to.y);
  }
  if (from.x > to.x) std::swap(from, to);
  const int length = to.x - from.x, rise = std::abs(to.y - from.y);
  const int direction = to.y < from.y ? -1 : 1;
  const int breadth = thickness + (2 * rise > length ? (thickness + 1) / 3 : 0);
  int run_start = from.x, edge = from.y - breadth / 2, error = length / 2;
  for (int x = from.x; x <= to.x; ++x) {
    error -= rise;
    if (error >= 0 && x < to.x) continue;
    fill(steep ? Rect{edge, run_start, edge + breadth, x + 1}
               : Rect{run_start, edge, x + 1, edge + breadth},
         ink);
    error += length;
    edge += direction;
    run_start = x + 1;
  }
}

void Canvas::disc(Point centre, int radius, const Ink& ink) const {
  int reach = radius;
  for (int row = 0; row < radius; ++row) {
    while (reach * (reach - 1) + row * (row + 1) >= radius * radius) --reach;
    fill({centre.x - reach, centre.y + row, centre.x + reach, centre.y + row + 1}, ink);
    fill({centre.x - reach, centre.y - row - 1, centre.x + reach, centre.y - row}, ink);
  }
}

void Canvas::stamp(Point origin, std::span<const Dot> dots, const Rect& bounds,
                   const Shades& shades) const {
  const int width = frame_.format.width, height = frame_.format.height;
  const bool whole =
      bounds.left >= 0 && bounds.top >= 0 && bounds.right <= width && bounds.bottom <= height;
  const ptrdiff_t stride = frame_.strides[0];
  for (int c = 0, channels = without_chroma().channels_; c < channels; ++c) {
    uint8_t* const samples = layout_.channels[c].row(frame_, 0);
    const int step = layout_.channels[c].step;
    if (whole) {
      uint8_t* const start = samples + origin.y * stride + origin.x * step;
      if (step == 1) {
        put_dots(dots, shades, c, start, stride, std::integral_constant<int, 1>());
      } else {
        put_dots(dots, shades, c, start, stride, step);
      }
      continue;
    }
    for (const Dot& dot : dots) {
      const int x = origin.x + dot.x, y = origin.y + dot.y;
      if (x >= 0 && x < width && y >= 0 && y < height)
        samples[y * stride + x * step] = shades[dot.level][c];
    }
  }
}

}  // namespace tpu::vision
