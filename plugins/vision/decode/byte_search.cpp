#include "plugins/vision/decode/byte_search.h"

#include <cstring>

#if defined(__ARM_FEATURE_SIMD32)
#include <arm_acle.h>
#endif

namespace tpu::vision {
namespace {

constexpr size_t kBlock = 16;

#if defined(__ARM_FEATURE_SIMD32) && !defined(__ARM_NEON)

bool any_above(const uint8_t* block, uint8_t flip, uint8_t bound) {
  uint32_t excess = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < kBlock; i += sizeof(uint32_t)) {
    uint32_t word = 0;
    std::memcpy(&word, block + i, sizeof word);
    excess |= __uqsub8(word ^ (flip * 0x01010101U), bound * 0x01010101U);
  }
  return excess != 0;
}

#else

/// The compiler makes SSE2 or NEON of this.
bool any_above(const uint8_t* block, uint8_t flip, uint8_t bound) {
  using Vector = uint8_t __attribute__((vector_size(kBlock)));
  Vector bytes;
  std::memcpy(&bytes, block, kBlock);
  const auto above = (bytes ^ flip) > bound;
  uint64_t halves[2];
  std::memcpy(halves, &above, kBlock);
  return (halves[0] | halves[1]) != 0;
}

#endif

template <class Visit>
void each_at_least(ByteView bytes, uint8_t flip, uint8_t limit, Visit visit) {
  for (size_t i = 0; (i += first_at_least(bytes.subspan(i), flip, limit)) < bytes.size(); ++i)
    visit(i);
}

}  // namespace

size_t first_at_least(ByteView bytes, uint8_t flip, uint8_t limit) {
  if (limit == 0) return 0;
  const uint8_t bound = limit - 1;
  size_t i = 0;
  if (bytes.size() >= kBlock) {
    // The last block overlaps the one before it, which spares the odd bytes a loop of their own.
    const size_t last = bytes.size() - kBlock;
    while (i < last && !any_above(&bytes[i], flip, bound)) i += kBlock;
    if (i >= last && !any_above(&bytes[last], flip, bound)) return bytes.size();
  }
  while (i < bytes.size() && (bytes[i] ^ flip) < limit) ++i;
  return i;
}

void RowSearch::look_down_column(const uint8_t* column, uint8_t flip, uint8_t limit) {
  each_at_least({column, found_.size()}, flip, limit, [&](size_t row) { found_[row] = 1; });
}

const std::vector<int>& RowSearch::found_rows() {
  rows_.clear();
  each_at_least(found_, 0, 1, [&](size_t row) { rows_.push_back(static_cast<int>(row)); });
  return rows_;
}

const std::vector<int>& RowSearch::all_rows() {
  found_.assign(found_.size(), 1);
  return found_rows();
}

}  // namespace tpu::vision
