#include "plugins/vision/decode/byte_search.h"

#include <algorithm>
#include <cstring>

#include "plugins/vision/word.h"

#if defined(__ARM_FEATURE_SIMD32)
#include <arm_acle.h>
#endif

namespace tpu::vision {
namespace {

constexpr size_t kBlock = 16;

using Start = const uint32_t*;  // in a list of the rows' offsets

/// Has bits set for the bytes of a block that reach a limit above 0.
#if defined(__ARM_FEATURE_SIMD32) && !defined(__ARM_NEON)

class Excess {
 public:
  using Bits = uint32_t;
  static constexpr size_t kLeastWidth = 4;  // of the rows that it can skip

  Excess(uint8_t flip, uint8_t limit)
      : flips_(flip * kEachByte), bounds_((limit - 1) * kEachByte) {}
  static bool any(Bits bits) { return bits != 0; }

  Bits of(const uint8_t* block) const {
    Bits bits = 0;
    for (size_t i = 0; i < kBlock; i += 4) bits |= of_word(word_at(block + i));
    return bits;
  }
  /// The first row from `start` on whose OR reaches the limit. Nothing is flipped.
  [[gnu::noinline]] Start skip_low_rows(const uint8_t* bytes, size_t width, Start start,
                                        Start end) const {
    const auto skip = [&, bounds = bounds_](auto inner_words) {
      for (; start != end; ++start) {
        const uint8_t *first = bytes + *start, *last = first + width - 4;
        if (any(__uqsub8(inner_words(first, last, word_at(first) | word_at(last)), bounds))) break;
      }
      return start;
    };
    if (width <= 8) return skip([](const uint8_t*, const uint8_t*, uint32_t all) { return all; });
    if (width < kBurst + 8) {
      return skip([](const uint8_t* first, const uint8_t* last, uint32_t all) {
        for (first += 4; first < last; first += 4) all |= word_at(first);
        return all;
      });
    }
    return skip([](const uint8_t* first, const uint8_t* last, uint32_t all) {
      first = word_start(first + 4);
      last = word_start(last + 3) - kBurst;
      do {
        fold_burst(first, all);
      } while (first < last);
      fold_burst(last, all);
      return all;
    });
  }

 private:
  static constexpr uint32_t kEachByte = 0x01010101;
  static constexpr size_t kBurst = 28;

  static const uint8_t* word_start(const uint8_t* byte) {
    return byte - reinterpret_cast<uintptr_t>(byte) % 4;
  }
  /// GCC would load each word by itself. It is not told that this reads memory, as a search
  /// changes no score.
  static void fold_burst(const uint8_t*& next, uint32_t& all) {
    asm("ldm %0!, {r3, r4, r5, r6}\n"
        ".irp word, r3, r4, r5, r6\n orr %1, %1, \\word\n .endr\n"
        "ldm %0!, {r3, r4, r5}\n"
        ".irp word, r3, r4, r5\n orr %1, %1, \\word\n .endr"
        : "+r"(next), "+r"(all)
        :
        : "r3", "r4", "r5", "r6");
  }

  Bits of_word(uint32_t word) const { return __uqsub8(word ^ flips_, bounds_); }

  uint32_t flips_, bounds_;
};

#else

class Excess {  // the compiler makes SSE2 or NEON of it
 public:
  using Bits = int8_t __attribute__((vector_size(kBlock)));
  static constexpr size_t kLeastWidth = kBlock;

  // The comparison is signed, which is the one that SSE2 has.
  Excess(uint8_t flip, uint8_t limit)
      : flip_(static_cast<int8_t>(flip ^ 0x80)), bound_(static_cast<int8_t>(limit - 1 - 0x80)) {}

  static bool any(Bits bits) {
    uint64_t halves[2];
    std::memcpy(halves, &bits, kBlock);
    return (halves[0] | halves[1]) != 0;
  }

  Bits of(const uint8_t* block) const { return (load(block) ^ flip_) > bound_; }
  Start skip_low_rows(const uint8_t* bytes, size_t width, Start start, Start end) const {
    return std::find_if(start, end, [&](uint32_t offset) {
      const uint8_t *block = bytes + offset, *last = block + width - kBlock;
      Bits all = load(last);
      for (; block < last; block += kBlock) all |= load(block);
      return any((all ^ flip_) > bound_);
    });
  }

 private:
  static Bits load(const uint8_t* block) {
    Bits bytes;
    std::memcpy(&bytes, block, kBlock);
    return bytes;
  }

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

size_t first_highest(ByteView bytes, uint8_t flip) {
  uint8_t highest = 0;
  for (const uint8_t byte : bytes) highest = std::max<uint8_t>(highest, byte ^ flip);
  return first_at_least(bytes, flip, highest);
}

void RowSearch::look_along_rows(const uint8_t* bytes, std::span<const uint32_t> starts,
                                size_t width, uint8_t flip, uint8_t limit) {
  const Excess excess(flip, limit);
  const auto reaches = [&](const uint8_t* row) {
    if (width < kBlock || limit == 0)
      return std::any_of(row, row + width, [=](uint8_t byte) { return (byte ^ flip) >= limit; });
    const uint8_t* const last = row + width - kBlock;
    Excess::Bits bits = excess.of(last);
    for (; row < last; row += kBlock) bits |= excess.of(row);
    return Excess::any(bits);
  };
  // The OR of a row's bytes costs less and rules out most rows of probabilities, which are near 0.
  // It rules out none of logits, so it is given up once it has failed more often than not.
  ptrdiff_t credit = flip == 0 && limit > 0 && width >= Excess::kLeastWidth ? 16 : 0;
  Start end = starts.data() + starts.size();
  for (Start start = starts.data(); start != end; ++start) {
    if (credit > 0) {
      Start next = excess.skip_low_rows(bytes, width, start, end);
      if (next == end) return;
      credit += next - start - 1;
      start = next;
    }
    found_[start - starts.data()] |= reaches(bytes + *start);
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
