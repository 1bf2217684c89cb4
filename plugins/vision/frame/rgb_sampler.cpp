#include "plugins/vision/frame/rgb_sampler.h"

#include <algorithm>
#include <cstring>

namespace tpu::vision {

RgbSampler::RgbSampler(const Sampling& sampling)
    : is_unscaled_(sampling.unscaled),
      is_nearest_(sampling.nearest),
      count_(sampling.columns.size()) {
  const auto& [green, blue, red] = layout_of(sampling.format.pixels).channels;
  const int left = sampling.columns.front().first, colors = std::min(blue.offset, red.offset);
  step_ = green.step;
  is_blue_first_ = blue.offset < red.offset;
  first_ = colors + green.column(left);
  begin_ = first_ & ~3;  // a copy that starts on a word of the source is faster
  end_ = colors + green.column(sampling.columns.back().second()) + 3;
  for (const Neighbours between : sampling.columns) {
    columns_.push_back({static_cast<uint32_t>(green.column(between.first - left)),
                        lanes(kFullWeight - between.weight, between.weight)});
  }
  columns_.resize((count_ + kBlock - 1) / kBlock * kBlock);
  for (std::vector<uint8_t>& copy : copies_) copy.resize(end_ - begin_ + 3 * kBlock * step_);
  rgb_.resize(3 * (columns_.size() + 2 * kBlock));
}

const uint8_t* RgbSampler::copy_of(const Frame& frame, int y) {
  uint8_t* const copy = &copies_[y & 1][kBlock * step_];
  if (held_[y & 1] != y) {
    std::memcpy(copy, frame.planes[0] + y * frame.strides[0] + begin_, end_ - begin_);
    held_[y & 1] = y;
  }
  return copy + (first_ - begin_);
}

template <bool kBlueFirst>
void RgbSampler::pick(const uint8_t* pixels, uint8_t* rgb) const {
  for (const Column *column = columns_.data(), *end = column + columns_.size(); column != end;) {
#pragma GCC unroll 16
    for (size_t i = 0; i < kBlock; ++i, ++column, rgb += 3)
      copy_pixel<kBlueFirst>(pixels + column->offset, rgb);
  }
}

void RgbSampler::sample(const Frame& frame, Neighbours row, uint8_t* out) {
  const uint8_t* const top = copy_of(frame, row.first);
  uint8_t* const rgb = &rgb_[3 * kBlock];
  if (is_unscaled_) {
    reorder(top, columns_.size(), rgb);
  } else if (is_nearest_) {
    is_blue_first_ ? pick<true>(top, rgb) : pick<false>(top, rgb);
  } else {
    mix_pixels({top, copy_of(frame, row.second()), row.weight}, columns_, rgb);
  }
  std::memcpy(out, rgb, 3 * count_);
}

}  // namespace tpu::vision
