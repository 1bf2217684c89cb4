// Arithmetic on several pixels at once. The Pi Zero's processor has an instruction for each of
// these, which the compiler does not find by itself.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "plugins/vision/word.h"

#if defined(__ARM_FEATURE_SIMD32)
#include <arm_acle.h>
#endif

namespace tpu::vision {

#if defined(__ARM_FEATURE_SIMD32)

/// Two numbers of 16 bits.
class Pair {
 public:
  Pair() = default;
  Pair(int first, int second) : bits_((first & 0xFFFF) | static_cast<uint32_t>(second) << 16) {}
  static Pair at(const int16_t* from) { return Pair(word_at(from)); }
  /// The upper 16 bits of each.
  static Pair of_tops(int first, int second) {
    Pair tops;
    asm("pkhtb %0, %1, %2, asr #16" : "=r"(tops.bits_) : "r"(second), "r"(first));
    return tops;
  }

  Pair operator-(Pair other) const { return Pair(__ssub16(bits_, other.bits_)); }
  /// These two are for numbers and results that are not negative.
  Pair operator+(Pair other) const { return Pair(bits_ + other.bits_); }
  Pair operator*(int factor) const { return Pair(bits_ * factor); }
  /// This pair's second number, and the next one's first.
  Pair between(Pair next) const { return Pair(bits_ >> 16 | next.bits_ << 16); }
  int dot(Pair other, int sum = 0) const { return __smlad(bits_, other.bits_, sum); }

 private:
  explicit Pair(uint32_t bits) : bits_(bits) {}

  uint32_t bits_;
};

/// Adds the distances between seven pixels and seven others to `sum`.
inline int add_distances_of_7(const uint8_t* a, const uint8_t* b, int sum) {
  sum = __usada8(word_at(a), word_at(b), sum);
  return __usada8(word_at(a + 3) >> 8, word_at(b + 3) >> 8, sum);
}

inline int add_4(const uint8_t* pixels, int sum) { return __usada8(word_at(pixels), 0, sum); }

#else

/// Two numbers of 16 bits.
class Pair {
 public:
  Pair() = default;
  Pair(int first, int second) : first_(first), second_(second) {}
  static Pair at(const int16_t* from) { return {from[0], from[1]}; }
  static Pair of_tops(int first, int second) { return {first >> 16, second >> 16}; }

  Pair operator-(Pair other) const { return {first_ - other.first_, second_ - other.second_}; }
  Pair operator+(Pair other) const { return {first_ + other.first_, second_ + other.second_}; }
  Pair operator*(int factor) const { return {first_ * factor, second_ * factor}; }
  Pair between(Pair next) const { return {second_, next.first_}; }
  int dot(Pair other, int sum = 0) const {
    return sum + first_ * other.first_ + second_ * other.second_;
  }

 private:
  int first_, second_;
};

inline int add_distances_of_7(const uint8_t* a, const uint8_t* b, int sum) {
  for (int i = 0; i < 7; ++i) sum += std::abs(a[i] - b[i]);
  return sum;
}

inline int add_4(const uint8_t* pixels, int sum) {
  return sum + pixels[0] + pixels[1] + pixels[2] + pixels[3];
}

#endif

/// The same for `count` pixels, of which none adds more than `cap`.
inline int add_capped_distances(const uint8_t* a, const uint8_t* b, int count, int cap, int sum) {
  int i = 0;
#if defined(__ARM_FEATURE_SIMD32)
  for (; i + 4 <= count; i += 4) {
    const uint32_t x = word_at(a + i), y = word_at(b + i);
    const uint32_t distances = __uqsub8(x, y) | __uqsub8(y, x);
    sum = __usada8(distances, __uqsub8(distances, cap * 0x01010101), sum);
  }
#endif
  for (; i < count; ++i) sum += std::min(std::abs(a[i] - b[i]), cap);
  return sum;
}

}  // namespace tpu::vision
