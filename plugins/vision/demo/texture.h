#pragma once

#include <functional>
#include <vector>

#include "plugins/vision/demo/color.h"

namespace tpu::vision::demo {

/// A square picture that repeats without end, with smaller copies of itself for the distance.
class Texture {
 public:
  /// A coordinate: the whole range is one repeat, so it wraps by itself.
  using Phase = uint32_t;

  /// One copy, sampled bilinearly.
  class Level {
   public:
    Level(int bits, std::vector<Color> texels) : bits_(bits), texels_(std::move(texels)) {}

    Color color(Phase u, Phase v) const { return sample(u, v, blend); }
    /// For a texture whose texels are 0 to 255.
    uint32_t value(Phase u, Phase v) const {
      return sample(u, v,
                    [](uint32_t from, uint32_t to, uint32_t share) {
                      return from + ((to - from) * share >> 8);
                    }) &
             0xFF;
    }
    Level halved() const;

   private:
    template <class Blend>
    uint32_t sample(Phase u, Phase v, const Blend& between) const {
      const uint32_t x = u >> (24 - bits_), y = v >> (24 - bits_), last = (1U << bits_) - 1;
      const uint32_t left = x >> 8, right = (left + 1) & last;
      const Color* upper = &texels_[(y >> 8) << bits_];
      const Color* lower = &texels_[(((y >> 8) + 1) & last) << bits_];
      return between(between(upper[left], upper[right], x & 0xFF),
                     between(lower[left], lower[right], x & 0xFF), y & 0xFF);
    }

    int bits_;
    std::vector<Color> texels_;
  };

  /// It is 2^bits texels and `metres` across. `paint` is given fractions of that.
  Texture(int bits, float metres, const std::function<Color(float, float)>& paint);

  Phase phase(double metres) const {
    return static_cast<Phase>(static_cast<int64_t>(metres * phase_per_metre_));
  }
  /// The copy that suits a pixel which covers that many metres.
  const Level& level(float footprint) const;

 private:
  double phase_per_metre_;
  float texels_per_metre_;
  std::vector<Level> levels_;
};

/// Smooth noise around 0.5 that repeats with a period of 1.
class Noise {
 public:
  explicit Noise(uint32_t seed);

  /// Its largest features are 1 / `cells` across, which is a power of two. Each further octave is
  /// half as large, and `roughness` times as strong.
  float operator()(float u, float v, int cells, int octaves, float roughness = 0.5F) const;

 private:
  std::vector<float> lattice_;
};

}  // namespace tpu::vision::demo
