#include "plugins/vision/decode/byte_search.h"

#include <algorithm>
#include <cstring>

#if defined(__ARM_FEATURE_SIMD32)
#include <arm_acle.h>
#endif

namespace tpu::vision {
namespace {

constexpr size_t kBlock = 16;

/// Has bits set for the bytes of a block that reach a limit above 0.
#if defined(__ARM_FEATURE_SIMD32) && !defined(__ARM_NEON)

class Excess {
 public:
  using Bits = uint32_t;

  Excess(uint8_t flip, uint8_t limit)
      : flips_(flip * kEachByte), bounds_((limit - 1) * kEachByte) {}
  static bool any(Bits bits) { return bits != 0; }

  Bits of(const uint8_t* block) const {
    return of_word(block) | of_word(block + 4) | of_word(block + 8) | of_word(block + 12);
  }

 private:
  static constexpr uint32_t kEachByte = 0x01010101;

  Bits of_word(const uint8_t* bytes) const {
    uint32_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return __uqsub8(word ^ flips_, bounds_);
  }

  uint32_t flips_, bounds_;
};

#else

class Excess {  // the compiler makes SSE2 or NEON of it
 public:
  using Bits = int8_t __attribute__((vector_size(kBlock)));

  // The comparison is signed, which is the one that SSE2 has.
  Excess(uint8_t flip, uint8_t limit)
      : flip_(static_cast<int8_t>(flip ^ 0x80)), bound_(static_cast<int8_t>(limit - 1 - 0x80)) {}

  static bool any(Bits bits) {
    uint64_t halves[2];
    std::memcpy(halves, &bits, kBlock);
    return (halves[0] | halves[1]) != 0;
  }

  Bits of(const uint8_t* block) const {
    Bits bytes;
    std::memcpy(&bytes, block, kBlock);
    return (bytes ^ flip_) > bound_;
  }

 private:
  int8_t flip_, bound_;
};

#endif

template <class Visit>
void each_at_least(ByteView bytes, uint8_t flip, uint8_t limit, Visit visit) {
  for (size_t i = 0; (i += first_at_least(bytes.subspan(i), flip, limit)) < bytes.size(); ++i)
    visit(i);
}

}  // namespace

size_t first_at_least(ByteView bytes, uint8_t flip, uint8_t limit) {
  if (limit == 0) return 0;
  const Excess excess(flip, limit);
  size_t i = 0;
  if (bytes.size() >= kBlock) {
    // The last block overlaps the one before it, which spares the odd bytes a loop of their own.
    const size_t last = bytes.size() - kBlock;
    while (i < last && !Excess::any(excess.of(&bytes[i]))) i += kBlock;
    if (i >= last && !Excess::any(excess.of(&bytes[last]))) return bytes.size();
  }
  while (i < bytes.size() && (bytes[i] ^ flip) < limit) ++i;
  return i;
}

void RowSearch::look_along_rows(const uint8_t* bytes, std::span<const uint32_t> starts,
                                size_t width, uint8_t flip, uint8_t limit) {
  uint8_t* found = found_.data();
  if (width < kBlock || limit == 0) {
    for (const uint32_t start : starts) {
      const uint8_t* row = bytes + start;
      *found++ |=
          std::any_of(row, row + width, [=](uint8_t byte) { return (byte ^ flip) >= limit; });
    }
    return;
  }
  const Excess excess(flip, limit);
  for (const uint32_t start : starts) {
    const uint8_t *block = bytes + start, *last = block + width - kBlock;
    Excess::Bits bits = excess.of(last);
    for (; block < last; block += kBlock) bits |= excess.of(block);
    *found++ |= Excess::any(bits);
  }
}

void RowSearch::look_down_column(const uint8_t* column, uint8_t flip, uint8_t limit) {
  each_at_least({column, found_.size()}, flip, limit, [&](size_t row) { found_[row] = 1; });
}

const std::vector<int>& RowSearch::found_rows() {
  rows_.clear();
  each_at_least(found_, 0, 1, [&](size_t row) { rows_.push_back(static_cast<int>(row)); });
  return rows_;
}

}  // namespace tpu::vision
