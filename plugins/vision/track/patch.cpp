// Block matching on the small pictures finds a patch to a pixel or so, and Lucas-Kanade steps on
// the full thumbnail find the fraction. The inner loops are in integers.

#include "plugins/vision/track/patch.h"

#include <algorithm>
#include <climits>
#include <cmath>

namespace tpu::vision {
namespace {

constexpr int kCoarseReach = 4;  // in quarter-size pixels: a sixth of the picture's width
constexpr int kBlock = 7;        // a patch and a little of its surroundings, at half size
constexpr int kBlockReach = 2;
constexpr int kArea = Patch::kSize * Patch::kSize;
constexpr float kLeastDetail = 6;  // mean square of the gradient, in its weakest direction
constexpr float kMostMismatch = 0.35F;
constexpr int kMostSteps = 4;

/// Gives up, with some larger sum, once it reaches `limit`.
int block_difference(const uint8_t* a, const uint8_t* b, int stride, int limit) {
  int sum = 0;
  for (int y = 0; y < kBlock && sum < limit; ++y, a += stride, b += stride) {
    sum = add_distances_of_7(a, b, sum);
  }
  return sum;
}

int nearest(float value) { return static_cast<int>(value + (value < 0 ? -0.5F : 0.5F)); }

}  // namespace

Vector coarse_shift(const Thumbnail& from, const Thumbnail& to) {
  // Differences are capped, so that a bright moving object counts only by its area.
  constexpr int kCap = 24;
  const int width = from.quarter.width - 2 * kCoarseReach;
  int least = INT_MAX;
  Vector best;
  // Outwards from no shift, as an early good match cuts the others short.
  const auto outwards = [](int step) { return step > 0 ? -step : 1 - step; };
  for (int dy = 0; dy <= kCoarseReach; dy = outwards(dy)) {
    for (int dx = 0; dx <= kCoarseReach; dx = outwards(dx)) {
      int sum = 0;
      for (int y = kCoarseReach; y < from.quarter.height - kCoarseReach && sum < least; ++y) {
        const uint8_t* a = from.quarter.at(kCoarseReach, y);
        const uint8_t* b = to.quarter.at(kCoarseReach + dx, y + dy);
        sum = add_capped_distances(a, b, width, kCap, sum);
      }
      if (sum < least) {
        least = sum;
        best = Vector(4.0F * dx, 4.0F * dy);
      }
    }
  }
  return best;
}

Patch::Patch(const Thumbnail& picture, int left, int top)
    : picture_(picture), left_(left), top_(top) {
  const int stride = picture.full.width;
  TwoPixels* out = pixels_.data();
  for (int y = 0; y < kSize; ++y) {
    const int16_t* in = picture.full.at(left, top + y);
    for (int x = 0; x < kSize; x += 2, in += 2) {
      *out++ = {Pair::at(in) * 4, Pair::at(in + 1) - Pair::at(in - 1),
                Pair::at(in + stride) - Pair::at(in - stride)};
    }
  }
  // A loop of its own, as the Zero's registers do not hold both.
  int sum = 0, squares = 0, sum_x = 0, sum_y = 0, xx = 0, xy = 0, yy = 0;
#pragma GCC unroll 5
  for (const auto& [quarters, dx, dy] : pixels_) {
    sum = quarters.dot({1, 1}, sum);
    squares = quarters.dot(quarters, squares);
    sum_x = dx.dot({1, 1}, sum_x);
    sum_y = dy.dot({1, 1}, sum_y);
    xx = dx.dot(dx, xx);
    xy = dx.dot(dy, xy);
    yy = dy.dot(dy, yy);
  }
  sum /= 4;
  squares /= 16;
  // Means are taken out throughout, so that a change of exposure is not taken for motion.
  mean_dx_ = static_cast<float>(sum_x) / kArea;
  mean_dy_ = static_cast<float>(sum_y) / kArea;
  xx_ = xx - mean_dx_ * sum_x;
  xy_ = xy - mean_dx_ * sum_y;
  yy_ = yy - mean_dy_ * sum_y;
  energy_ = squares - static_cast<float>(sum) * sum / kArea;
}

bool Patch::is_distinct() const {
  const float mean = (xx_ + yy_) / 2, half_gap = (xx_ - yy_) / 2;
  const float weakest = mean - std::sqrt(half_gap * half_gap + xy_ * xy_);
  return weakest > kLeastDetail * kArea && weakest > 0.04F * mean;
}

std::optional<Vector> Patch::search(const GreyPicture<uint8_t>& next_half,
                                    std::span<const Vector> guesses) const {
  const int left = left_ / 2 - 1, top = top_ / 2 - 1;
  const uint8_t* const block = picture_.half.at(left, top);
  int least = INT_MAX, best_x = 0, best_y = 0;
  const auto try_place = [&](int x, int y) {
    if (x < 0 || y < 0 || x + kBlock > next_half.width || y + kBlock > next_half.height) return;
    const int difference = block_difference(block, next_half.at(x, y), next_half.width, least);
    if (difference >= least) return;
    least = difference;
    best_x = x;
    best_y = y;
  };
  for (const Vector guess : guesses) {
    try_place(left + nearest(guess.real() / 2), top + nearest(guess.imag() / 2));
  }
  if (least == INT_MAX) return std::nullopt;
  const int start_x = best_x, start_y = best_y;
  for (int dy = -kBlockReach; dy <= kBlockReach; ++dy) {
    for (int dx = -kBlockReach; dx <= kBlockReach; ++dx) {
      if (dx != 0 || dy != 0) try_place(start_x + dx, start_y + dy);
    }
  }
  return Vector(2.0F * (best_x - left), 2.0F * (best_y - top));
}

std::optional<Patch::Mismatch> Patch::compare(const GreyPicture<int16_t>& next,
                                              Vector shift) const {
  // Places are in 32nds of a pixel, and differences in quarters of a level.
  const int x = nearest((left_ + shift.real()) * 32), y = nearest((top_ + shift.imag()) * 32);
  if (x < 0 || y < 0 || (x >> 5) + kSize >= next.width || (y >> 5) + kSize >= next.height) {
    return std::nullopt;
  }
  const int across = x & 31, down = y & 31, stride = next.width;
  const Pair weights((32 - across) << 8, across << 8);
  // One column more than the patch has, and another that only fills the last pair.
  std::array<Pair, kSize*(kSize / 2 + 1)> mixed_down;
  Pair* out = mixed_down.data();
  const int16_t* in = next.at(x >> 5, y >> 5);
  for (int row = 0; row < kSize; ++row, in += stride) {
    const auto mix = [&](Pair above, Pair below) { *out++ = above * (32 - down) + below * down; };
    for (int i = 0; i < kSize; i += 2) mix(Pair::at(in + i), Pair::at(in + stride + i));
    mix({in[kSize], 0}, {in[stride + kSize], 0});
  }

  int sum = 0, squares = 0, along_x = 0, along_y = 0;
  const TwoPixels* pixels = pixels_.data();
  for (const Pair* mixed = mixed_down.data(); mixed != out; ++mixed) {
    for (int i = 0; i < kSize; i += 2, ++mixed, ++pixels) {
      const Pair difference =
          Pair::of_tops(mixed->dot(weights), mixed->between(mixed[1]).dot(weights)) -
          pixels->quarters;
      sum = difference.dot({1, 1}, sum);
      squares = difference.dot(difference, squares);
      along_x = difference.dot(pixels->dx, along_x);
      along_y = difference.dot(pixels->dy, along_y);
    }
  }
  return Mismatch{(along_x - mean_dx_ * sum) / 4, (along_y - mean_dy_ * sum) / 4,
                  (squares - static_cast<float>(sum) * sum / kArea) / 16};
}

std::optional<Vector> Patch::find(const Thumbnail& next, std::span<const Vector> guesses) const {
  const std::optional<Vector> place = search(next.half, guesses);
  if (!place) return std::nullopt;
  // A guess that the search bears out is finer than what that found.
  const bool guessed = std::norm(guesses.front() - *place) < 2;
  return settle(next, guessed ? guesses.front() : *place);
}

std::optional<Vector> Patch::settle(const Thumbnail& next, Vector start) const {
  Vector shift = start;
  const float gain = 2 / (xx_ * yy_ - xy_ * xy_);  // the gradients span two pixels
  for (int i = 1;; ++i) {
    const std::optional<Mismatch> mismatch = compare(next.full, shift);
    if (!mismatch) return std::nullopt;
    const Vector step(gain * (yy_ * mismatch->along_x - xy_ * mismatch->along_y),
                      gain * (xx_ * mismatch->along_y - xy_ * mismatch->along_x));
    shift -= step;
    if (std::norm(shift - start) > 3 * 3) return std::nullopt;
    if (std::norm(step) < 0.15F * 0.15F || i == kMostSteps) {
      return mismatch->energy < kMostMismatch * energy_ ? std::optional(shift) : std::nullopt;
    }
  }
}

}  // namespace tpu::vision
