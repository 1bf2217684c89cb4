#pragma once

#include <algorithm>
#include <cstdint>

namespace tpu::vision::demo {

/// 0xRRGGBB.
using Color = uint32_t;

inline constexpr Color kWhite = 0xFFFFFF;
inline constexpr uint32_t kWhole = 256;

/// `share` of the way from one to the other, out of kWhole. Red and blue go in one multiplication.
inline Color blend(Color from, Color to, uint32_t share) {
  const uint32_t rest = kWhole - share;
  const uint32_t red_blue = ((from & 0xFF00FF) * rest + (to & 0xFF00FF) * share) & 0xFF00FF00;
  const uint32_t green = ((from & 0xFF00) * rest + (to & 0xFF00) * share) & 0xFF0000;
  return (red_blue | green) >> 8;
}

/// A fraction, clamped, out of kWhole.
inline uint32_t share_of(float fraction) {
  return static_cast<uint32_t>(std::min(std::max(fraction, 0.0F), 1.0F) * kWhole);
}

inline Color mix(Color from, Color to, float fraction) {
  return blend(from, to, share_of(fraction));
}

inline Color dim(Color color, float brightness) { return mix(0, color, brightness); }

}  // namespace tpu::vision::demo
