#include "plugins/vision/track/thumbnail.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "plugins/vision/track/lanes.h"

namespace tpu::vision {
namespace {

constexpr double kPixels = 96 * 72;
constexpr int kRun = 4;  // neighbouring bytes, which cost no more to read than one

/// A multiple of four, so that it halves twice.
int side(int along, int across) {
  const double exact = std::sqrt(kPixels * along / across);
  return std::clamp(4 * static_cast<int>(std::lround(exact / 4)), 40, 172);
}

int sample_position(int index, int count, int size) { return (2 * index + 1) * size / (2 * count); }

int sum_of_square(const uint8_t* in, int stride) {
  return in[0] + in[1] + in[stride] + in[stride + 1];
}

int sum_of_square(const int16_t* in, int stride) {
  return (Pair::at(in) + Pair::at(in + stride)).dot({1, 1});
}

template <class Level>
void halve(const GreyPicture<Level>& from, GreyPicture<uint8_t>& to) {
  uint8_t* out = to.pixels.data();
  const int stride = from.width, width = to.width;
  for (int y = 0; y < to.height; ++y) {
    const Level* in = from.at(0, 2 * y);
#pragma GCC unroll 4
    for (int x = 0; x < width; ++x, in += 2) *out++ = (sum_of_square(in, stride) + 2) >> 2;
  }
}

/// Gives each pixel of a row the `mean` of its two columns.
template <class Mean>
[[gnu::noinline]] void sample_row(std::span<const int> columns, int16_t* out, Mean mean) {
  for (const int *x = columns.data(), *end = x + columns.size(); x != end;) {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i, x += 2) *out++ = static_cast<int16_t>(mean(x[0], x[1]));
  }
}

}  // namespace

Thumbnail::Thumbnail(const FrameFormat& format)
    : full(side(format.width, format.height), side(format.height, format.width)),
      half(full.width / 2, full.height / 2),
      quarter(full.width / 4, full.height / 4) {
  const Channel& brightness = layout_of(format.pixels).channels[0];
  takes_runs_ = brightness.step == 1 && format.width >= kRun * full.width;
  for (int x = 0; x < 2 * full.width; ++x) {
    const int column = sample_position(x, 2 * full.width, format.width);
    columns_.push_back(takes_runs_ ? std::clamp(column - kRun / 2, 0, format.width - kRun)
                                   : brightness.column(column));
  }
  for (int y = 0; y < 2 * full.height; ++y) {
    rows_.push_back(sample_position(y, 2 * full.height, format.height));
  }
}

void Thumbnail::sample(const Frame& frame) {
  const Channel& brightness = layout_of(frame.format.pixels).channels[0];
  int16_t* out = full.pixels.data();
  for (size_t y = 0; y < rows_.size(); y += 2, out += full.width) {
    const uint8_t* top = brightness.row(frame, rows_[y]);
    const uint8_t* bottom = brightness.row(frame, rows_[y + 1]);
    if (takes_runs_) {
      sample_row(columns_, out, [=](int left, int right) {
        const int above = add_4(top + left, add_4(top + right, 8));
        return add_4(bottom + left, add_4(bottom + right, above)) >> 4;
      });
    } else {
      sample_row(columns_, out, [=](int left, int right) {
        return (top[left] + top[right] + bottom[left] + bottom[right] + 2) >> 2;
      });
    }
  }
  halve(full, half);
  halve(half, quarter);
}

}  // namespace tpu::vision
