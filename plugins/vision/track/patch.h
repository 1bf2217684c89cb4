#pragma once

#include <array>
#include <optional>
#include <span>

#include "plugins/vision/track/lanes.h"
#include "plugins/vision/track/similarity.h"
#include "plugins/vision/track/thumbnail.h"

namespace tpu::vision {

/// The shift, in pixels of the full thumbnail, that best lays one whole picture on the next.
Vector coarse_shift(const Thumbnail& from, const Thumbnail& to);

/// A small square of one thumbnail, to be found in the next.
class Patch {
 public:
  static constexpr int kSize = 10;
  /// The least distance from a patch to the thumbnail's edge.
  static constexpr int kMargin = 4;

  /// `left` and `top` are even. The thumbnail is borrowed.
  Patch(const Thumbnail& picture, int left, int top);

  Vector centre() const { return {left_ + kSize / 2.0F, top_ + kSize / 2.0F}; }
  /// Whether it has detail in both directions; sky and a lone edge do not.
  bool is_distinct() const;
  /// Its shift, searched for near the best of the guesses. Nothing if no place looks like it.
  std::optional<Vector> find(const Thumbnail& next, std::span<const Vector> guesses) const;
  /// The same with no search, for a shift that is already known to about a pixel.
  std::optional<Vector> settle(const Thumbnail& next, Vector start) const;

 private:
  struct TwoPixels {
    Pair quarters, dx, dy;  // the value in quarters of a level, and its gradient
  };
  /// Sums over the patch of the difference from a place in the next picture, less its mean.
  struct Mismatch {
    float along_x, along_y, energy;
  };

  std::optional<Vector> search(const GreyPicture<uint8_t>& next_half,
                               std::span<const Vector> guesses) const;
  std::optional<Mismatch> compare(const GreyPicture<int16_t>& next, Vector shift) const;

  const Thumbnail& picture_;
  int left_, top_;
  std::array<TwoPixels, kSize * kSize / 2> pixels_;
  float mean_dx_, mean_dy_;
  float xx_, xy_, yy_;  // sums of products of the gradients, less their means
  float energy_;        // the same, of the values
};

}  // namespace tpu::vision
