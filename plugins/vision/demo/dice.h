#pragma once

#include <cstddef>
#include <cstdint>

namespace tpu::vision::demo {

/// Random numbers that depend only on a seed and an index, so that any part of the world can be
/// made without the rest. Unlike <random>'s distributions, they are the same with every library.
class Dice {
 public:
  Dice(uint32_t seed, uint32_t index) : state_(scramble(scramble(seed) + index)) {}

  uint32_t roll() { return scramble(state_ += 0x9E3779B9); }
  float between(float low, float high) {
    return low + (high - low) * static_cast<float>(roll() >> 8) * 0x1p-24F;
  }
  bool chance(float share) { return between(0, 1) < share; }
  float sign() { return chance(0.5F) ? 1 : -1; }
  template <class T, size_t kCount>
  const T& pick(const T (&choices)[kCount]) {
    return choices[roll() % kCount];
  }

 private:
  static uint32_t scramble(uint32_t bits) {
    bits = (bits ^ bits >> 16) * 0x85EBCA6B;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35;
    return bits ^ bits >> 16;
  }

  uint32_t state_;
};

}  // namespace tpu::vision::demo
