#include "plugins/vision/demo/raster.h"

#include <array>
#include <utility>

#include "plugins/vision/frame/layout.h"

namespace tpu::vision::demo {
namespace {

/// Coverage is exact along a row, and sampled on this many lines across it.
constexpr int kLines = 4;
constexpr int kTagShift = 24;

int whole_within(float value, int limit) {
  return static_cast<int>(std::min(std::max(value, 0.0F), static_cast<float>(limit)));
}

/// One channel of a format from a Color, in 8.8 fixed point. The sum is taken modulo 2^16, which
/// is exact for a result in range and lets the compiler use narrow vectors.
struct Recipe {
  Recipe(double r, double g, double b, int offset)
      : red(fixed(r)), green(fixed(g)), blue(fixed(b)), bias(offset * 256 + 127) {}

  static uint16_t fixed(double weight) { return static_cast<int>(weight * 256 + 256.5) - 256; }
  uint8_t operator()(Color color) const {
    const uint16_t r = color >> 16 & 0xFF, g = color >> 8 & 0xFF, b = color & 0xFF;
    return static_cast<uint16_t>(r * red + g * green + b * blue + bias) >> 8;
  }

  uint16_t red, green, blue, bias;
};

/// In the order of Layout::channels.
std::array<Recipe, 3> recipes_for(const FrameFormat& format) {
  const ColorModel model = layout_of(format.pixels).model;
  if (model == ColorModel::kRgb) return {{{0, 1, 0, 0}, {0, 0, 1, 0}, {1, 0, 0, 0}}};
  const YuvEncoding yuv(model == ColorModel::kGray ? FrameFormat{.full_range = true} : format);
  const double y = yuv.luma_span;
  const double u = yuv.chroma_span / (2 - 2 * yuv.blue), v = yuv.chroma_span / (2 - 2 * yuv.red);
  return {{{y * yuv.red, y * yuv.green, y * yuv.blue, yuv.black},
           {-u * yuv.red, -u * yuv.green, u * (1 - yuv.blue), 128},
           {v * (1 - yuv.red), -v * yuv.green, -v * yuv.blue, 128}}};
}

Color mean(Color a, Color b) { return (a & b) + (((a ^ b) & 0xFEFEFE) >> 1); }

/// A sample that pixels share is made from the two on its diagonal.
void convert_row(const Color* upper, const Color* lower, int width, Recipe recipe, Channel channel,
                 uint8_t* out) {
  const int step = channel.step;
  if (channel.shift_x == 0) {
    for (int x = 0; x < width; ++x) out[x * step] = recipe(upper[x]);
    return;
  }
  for (int x = 0; x < width / 2; ++x) out[x * step] = recipe(mean(upper[2 * x], lower[2 * x + 1]));
  if (width % 2 != 0) out[width / 2 * step] = recipe(upper[width - 1]);
}

}  // namespace

Raster::Raster(int width, int height)
    : width_(width),
      height_(height),
      pixels_(static_cast<size_t>(width) * height),
      crossings_(height * kLines) {}

void Raster::fill(std::span<const Spot> corners, Color color, uint32_t opacity,
                  Footprint& footprint) {
  Box reach{1e9F, 1e9F, -1e9F, -1e9F};
  for (const Spot& spot : corners) {
    reach = {std::min(reach.left, spot.x), std::min(reach.top, spot.y),
             std::max(reach.right, spot.x), std::max(reach.bottom, spot.y)};
  }
  const int top = whole_within(reach.top, height_), end = whole_within(reach.bottom + 1, height_);
  if (top >= end || reach.right <= 0 || reach.left >= width_) return;

  std::fill_n(&crossings_[top * kLines], (end - top) * kLines,
              Crossing{static_cast<float>(width_), 0});
  Spot previous = corners.back();
  for (const Spot& spot : corners) trace_edge(std::exchange(previous, spot), spot);
  for (int y = top; y < end; ++y) fill_row(y, color, opacity, footprint);
}

void Raster::trace_edge(Spot from, Spot to) {
  if (from.y > to.y) std::swap(from, to);
  const int first = whole_within(from.y * kLines + 0.5F, height_ * kLines);
  const int end = whole_within(to.y * kLines + 0.5F, height_ * kLines);
  if (first >= end) return;
  const float slope = (to.x - from.x) / (to.y - from.y), limit = static_cast<float>(width_);
  for (int line = first; line < end; ++line) {
    const float x = from.x + slope * ((line + 0.5F) / kLines - from.y);
    const float within = std::min(std::max(x, 0.0F), limit);
    Crossing& crossing = crossings_[line];
    crossing = {std::min(crossing.left, within), std::max(crossing.right, within)};
  }
}

void Raster::fill_row(int y, Color color, uint32_t opacity, Footprint& footprint) {
  const std::span<const Crossing, kLines> lines(&crossings_[y * kLines], kLines);
  Crossing any = lines[0], all = lines[0];
  for (const Crossing& line : lines) {
    any = {std::min(any.left, line.left), std::max(any.right, line.right)};
    all = {std::max(all.left, line.left), std::min(all.right, line.right)};
  }
  if (any.left >= any.right) return;
  Box& bounds = footprint.bounds;
  bounds = {std::min(bounds.left, any.left), std::min<float>(bounds.top, y),
            std::max(bounds.right, any.right), std::max<float>(bounds.bottom, y + 1)};

  Color* pixels = row(y);
  const Color tag = footprint.tag;
  int claimed = 0;
  const auto paint = [&](int x, uint32_t share) {
    const Color before = pixels[x] >> kTagShift, after = share > kWhole / 2 ? tag : before;
    claimed += after != before;
    pixels[x] = blend(pixels[x], color, share) | after << kTagShift;
  };
  const auto paint_edge = [&](int from, int to) {
    for (int x = from; x < to; ++x) {
      float covered = 0;
      for (const Crossing& line : lines)
        covered +=
            std::max(std::min<float>(line.right, x + 1) - std::max<float>(line.left, x), 0.F);
      paint(x, static_cast<uint32_t>(covered * opacity / kLines));
    }
  };

  const int end = whole_within(any.right + 1, width_);
  const int solid = whole_within(all.left + 1, end);
  const int solid_end = std::max(solid, static_cast<int>(all.right));
  paint_edge(static_cast<int>(any.left), solid);
  if (opacity == kWhole) {
    for (int x = solid; x < solid_end; ++x) paint(x, kWhole);
  } else {
    for (int x = solid; x < solid_end; ++x) paint(x, opacity);
  }
  paint_edge(solid_end, end);
  footprint.pixels += claimed;
}

int Raster::count_showing(const Footprint& footprint) const {
  const Box& bounds = footprint.bounds;
  const int left = whole_within(bounds.left, width_), end = whole_within(bounds.right + 1, width_);
  int count = 0;
  for (int y = whole_within(bounds.top, height_); y < whole_within(bounds.bottom, height_); ++y) {
    const Color* pixels = &pixels_[static_cast<size_t>(y) * width_];
    for (int x = left; x < end; ++x) count += pixels[x] >> kTagShift == footprint.tag;
  }
  return count;
}

void Raster::copy_to(const Frame& frame) const {
  const Layout& layout = layout_of(frame.format.pixels);
  const std::array<Recipe, 3> recipes = recipes_for(frame.format);
  for (int y = 0; y < height_; ++y) {
    const Color* upper = &pixels_[static_cast<size_t>(y) * width_];
    for (int index = 0; index < layout.channel_count(); ++index) {
      const Channel& channel = layout.channels[index];
      if (y & channel.shift_y) continue;
      const Color* lower = y + channel.shift_y < height_ ? upper + channel.shift_y * width_ : upper;
      convert_row(upper, lower, width_, recipes[index], channel, channel.row(frame, y));
    }
  }
}

}  // namespace tpu::vision::demo
