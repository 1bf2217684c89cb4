#include "plugins/vision/frame/stretcher.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tpu::vision {
namespace {

constexpr float kLargestCount = 65535;
constexpr int64_t kCountsSampled = 4096;
constexpr float kOutliers = 0.01F;  // at each end: dead pixels, or a dead column
constexpr float kHeadroom = 1.2F;   // keeps a small, hot object brighter than the warmest ground
constexpr float kNarrowestWindow = 128;  // so that an empty scene is not shown as noise
/// Counts are stretched once they span less than the first, and until they span the second.
constexpr float kNarrowSpan = kLargestCount / 4, kWideSpan = kLargestCount / 2;
constexpr float kWindowStep = 1.0F / 16;  // of the way to each new frame's window

uint16_t count_at(const uint8_t* row, int x, bool big_endian) {
  const uint8_t first = row[ptrdiff_t{2} * x], second = row[ptrdiff_t{2} * x + 1];
  return big_endian ? first << 8 | second : second << 8 | first;
}

bool was_widened_from_a_byte(uint16_t count) { return count % 256 == 0 || count % 257 == 0; }

}  // namespace

void Stretcher::take_samples(const DeepFrame& frame) {
  const int64_t all = int64_t{frame.width} * frame.height;
  int64_t step = std::max<int64_t>(all / kCountsSampled, 1);
  while (std::gcd(step, frame.width) != 1) ++step;  // or some columns would stand for all
  samples_.clear();
  for (int64_t at = 0; at < all; at += step) {
    samples_.push_back(count_at(frame.pixels + at / frame.width * frame.stride,
                                static_cast<int>(at % frame.width), frame.big_endian));
  }
}

float Stretcher::quantile(float share) {
  const auto at = samples_.begin() + std::lround(share * static_cast<float>(samples_.size() - 1));
  std::nth_element(samples_.begin(), at, samples_.end());
  return *at;
}

void Stretcher::follow_samples() {
  if (std::ranges::all_of(samples_, was_widened_from_a_byte)) return window_.reset();
  const float low = quantile(kOutliers), high = quantile(1 - kOutliers);
  if (high - low >= (window_ ? kWideSpan : kNarrowSpan)) return window_.reset();
  const float half = std::max((high - low) * kHeadroom, kNarrowestWindow) / 2;
  const float middle = std::clamp((low + high) / 2, half, kLargestCount - half);
  const Window wanted{middle - half, middle + half};
  // Easing towards a scene that has left the window would show blank frames meanwhile.
  const float median = quantile(0.5F);
  if (!window_ || median < window_->low || median > window_->high) window_ = wanted;
  window_ = {std::lerp(window_->low, wanted.low, kWindowStep),
             std::lerp(window_->high, wanted.high, kWindowStep)};
}

void Stretcher::convert(const DeepFrame& from, uint8_t* to, ptrdiff_t to_stride) {
  take_samples(from);
  follow_samples();
  const Window window = window_.value_or(Window{0, kLargestCount});
  const auto low = static_cast<uint32_t>(window.low), high = static_cast<uint32_t>(window.high);
  // With this half, the whole range is rounded exactly.
  constexpr uint32_t kHalf = 32895;
  const uint32_t gain = (255U << 16) / (high - low);
  for (int y = 0; y < from.height; ++y) {
    const uint8_t* counts = from.pixels + y * from.stride;
    uint8_t* greys = to + y * to_stride;
    for (int x = 0; x < from.width; ++x) {
      const uint32_t count = std::clamp<uint32_t>(count_at(counts, x, from.big_endian), low, high);
      greys[x] = static_cast<uint8_t>(((count - low) * gain + kHalf) >> 16);
    }
  }
}

}  // namespace tpu::vision
