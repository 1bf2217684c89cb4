// For 64-bit ARM. Columns are picked from the staged rows by table look-ups.

#include "plugins/vision/frame/row_sampler.h"

#if defined(__aarch64__)

#include <arm_neon.h>

#include <algorithm>
#include <array>

#include "plugins/vision/frame/rgb_sampler.h"
#include "plugins/vision/frame/staged_rows.h"

namespace tpu::vision {
namespace {

constexpr size_t kBlock = 8;  // columns made at a time
constexpr int kWindow = 64;   // bytes that one look-up reaches

uint8x8_t mix(uint8x8_t a, uint8x8_t b, uint8x8_t weight) {
  return vrshrn_n_u16(vmlal_u8(vmlsl_u8(vshll_n_u8(a, 8), a, weight), b, weight), 8);
}

void mix_rows(const uint8_t* top, const uint8_t* bottom, uint32_t weight, size_t size,
              uint8_t* out) {
  if (size < sizeof(uint8x16_t)) return mix_bytes(top, bottom, weight, size, out);
  const uint8x16_t share = vdupq_n_u8(weight), rest = vdupq_n_u8(kFullWeight - weight);
  const auto mix_at = [&](size_t i) {
    const uint8x16_t a = vld1q_u8(top + i), b = vld1q_u8(bottom + i);
    const uint16x8_t low =
        vmlal_u8(vmull_u8(vget_low_u8(a), vget_low_u8(rest)), vget_low_u8(b), vget_low_u8(share));
    const uint16x8_t high = vmlal_high_u8(vmull_high_u8(a, rest), b, share);
    vst1q_u8(out + i, vrshrn_high_n_u16(vrshrn_n_u16(low, 8), high, 8));
  };
  const size_t last = size - sizeof(uint8x16_t);
  for (size_t i = 0; i < last; i += sizeof(uint8x16_t)) mix_at(i);
  mix_at(last);
}

/// One channel's part of a block of columns.
struct Block {
  std::array<uint8_t, 2 * kBlock> picks;  // from `source`: the left samples, then the right ones
  std::array<uint8_t, kBlock> weights;
  const uint8_t* source;
};

template <int kWindows>
uint8x8_t sample_block(const Block& block) {
  uint8x16_t picks = vld1q_u8(block.picks.data());
  uint8x16_t both = vqtbl4q_u8(vld1q_u8_x4(block.source), picks);
  for (int window = 1; window < kWindows; ++window) {
    picks = vsubq_u8(picks, vdupq_n_u8(kWindow));
    both = vqtbx4q_u8(both, vld1q_u8_x4(block.source + window * kWindow), picks);
  }
  return mix(vget_low_u8(both), vget_high_u8(both), vld1_u8(block.weights.data()));
}

int16x8_t term(uint8x8_t value, int16_t zero, int16_t factor) {
  const int16x8_t scaled = vreinterpretq_s16_u16(vshll_n_u8(value, 2));
  return vqrdmulhq_n_s16(vsubq_s16(scaled, vdupq_n_s16(static_cast<int16_t>(4 * zero))), factor);
}

uint8x8x3_t to_rgb(uint8x8_t y, uint8x8_t u, uint8x8_t v, const YuvToRgb& k) {
  const int16x8_t luma = term(y, k.black, k.luma);
  const int16x8_t green = vaddq_s16(term(u, 128, k.green_u), term(v, 128, k.green_v));
  return {{vqmovun_s16(vaddq_s16(luma, term(v, 128, k.red_v))), vqmovun_s16(vaddq_s16(luma, green)),
           vqmovun_s16(vaddq_s16(luma, term(u, 128, k.blue_u)))}};
}

/// The furthest that a block of columns reaches from its first sample, in bytes.
int widest_reach(const Sampling& sampling) {
  const std::vector<Neighbours>& columns = sampling.columns;
  int reach = 0;
  for (size_t c = 0; c < sampling.channel_count(); ++c) {
    const Channel& channel = layout_of(sampling.format.pixels).channels[c];
    for (size_t i = 0; i < columns.size(); ++i) {
      reach = std::max(reach, channel.column(columns[i].second()) -
                                  channel.column(columns[i - i % kBlock].first));
    }
  }
  return reach;
}

template <int kWindows>
class NeonSampler final : public RowSampler {
  static_assert(kWindows * kWindow <= StagedRows::kPadding);

 public:
  explicit NeonSampler(const Sampling& sampling)
      : rows_(sampling),
        factors_(sampling.format),
        layout_(layout_of(sampling.format.pixels)),
        single_(sampling.first_channel_only),
        size_(sampling.columns.size() * sampling.channel_count()),
        row_(size_ + 3 * kBlock) {
    for (size_t first = 0; first < sampling.columns.size(); first += kBlock) {
      for (size_t c = 0; c < sampling.channel_count(); ++c) {
        blocks_.push_back(plan_block(layout_.channels[c], sampling.columns, first));
      }
    }
  }

  void start_frame() override { rows_.forget(); }
  void sample(const Frame& frame, Neighbours row, uint8_t* out) override {
    rows_.load(frame, row, mix_rows);
    if (single_) {
      make_single();
    } else {
      make_rgb();
    }
    std::memcpy(out, row_.data(), size_);
  }

 private:
  Block plan_block(const Channel& channel, const std::vector<Neighbours>& columns,
                   size_t first) const {
    Block block{.source = rows_.sample(channel, columns[first].first)};
    for (size_t i = 0; i < kBlock && first + i < columns.size(); ++i) {
      const Neighbours between = columns[first + i];
      block.picks[i] = rows_.sample(channel, between.first) - block.source;
      block.picks[kBlock + i] = rows_.sample(channel, between.second()) - block.source;
      block.weights[i] = between.weight;
    }
    return block;
  }

  void make_single() {
    uint8_t* out = row_.data();
    for (const Block& block : blocks_) {
      vst1_u8(out, sample_block<kWindows>(block));
      out += kBlock;
    }
  }

  void make_rgb() {
    const YuvToRgb k = factors_;
    uint8_t* out = row_.data();
    for (const Block *at = blocks_.data(), *end = at + blocks_.size(); at != end; at += 3) {
      vst3_u8(out, to_rgb(sample_block<kWindows>(at[0]), sample_block<kWindows>(at[1]),
                          sample_block<kWindows>(at[2]), k));
      out += 3 * kBlock;
    }
  }

  StagedRows rows_;
  YuvToRgb factors_;
  Layout layout_;
  bool single_;
  size_t size_;
  std::vector<uint8_t> row_;
  std::vector<Block> blocks_;
};

/// Makes four pixels at a time, each from eight bytes that hold its left and right pixels.
class NeonRgbSampler final : public RgbSampler {
 public:
  explicit NeonRgbSampler(const Sampling& sampling) : RgbSampler(sampling) {
    for (int byte = 0; byte < 12; ++byte) {
      lefts_[byte] = source_of(byte, 8);
      weights_[byte] = byte / 3 * sizeof(Column) + 6;
      in_order_[byte] = source_of(byte, step());
    }
  }

 private:
  void mix_pixels(Rows rows, std::span<const Column> columns, uint8_t* rgb) const override {
    const uint8x16_t lefts = vld1q_u8(lefts_.data()), rights = vaddq_u8(lefts, vdupq_n_u8(step()));
    const uint8x16_t weights = vld1q_u8(weights_.data());
    // A whole weight fits no byte, but a row is also half of itself, twice.
    const uint32_t weight = rows.weight == 0 ? kFullWeight / 2 : rows.weight;
    const uint8x8_t share = vdup_n_u8(weight), rest = vdup_n_u8(kFullWeight - weight);
    const auto down = [&](const Column& column) {
      return vmlal_u8(vmull_u8(vld1_u8(rows.top + column.offset), rest),
                      vld1_u8(rows.bottom + column.offset), share);
    };
    for (const Column *at = columns.data(), *end = at + columns.size(); at != end; at += 4) {
      const uint8x16x2_t pixels{{vrshrn_high_n_u16(vrshrn_n_u16(down(at[0]), 8), down(at[1]), 8),
                                 vrshrn_high_n_u16(vrshrn_n_u16(down(at[2]), 8), down(at[3]), 8)}};
      const uint8x16_t a = vqtbl2q_u8(pixels, lefts), b = vqtbl2q_u8(pixels, rights);
      const uint8x16_t take =
          vqtbl2q_u8(vld1q_u8_x2(reinterpret_cast<const uint8_t*>(at)), weights);
      const uint16x8_t high = vmlal_high_u8(vmlsl_high_u8(vshll_high_n_u8(a, 8), a, take), b, take);
      const uint8x8_t low = mix(vget_low_u8(a), vget_low_u8(b), vget_low_u8(take));
      vst1q_u8(rgb, vrshrn_high_n_u16(low, high, 8));
      rgb += 12;
    }
  }

  void reorder(const uint8_t* pixels, size_t count, uint8_t* rgb) const override {
    const uint8x16_t picks = vld1q_u8(in_order_.data());
    const int advance = 4 * step();
    for (const uint8_t* const end = rgb + 3 * count; rgb != end; pixels += advance, rgb += 12)
      vst1q_u8(rgb, vqtbl1q_u8(vld1q_u8(pixels), picks));
  }

  std::array<uint8_t, 16> lefts_{}, weights_{}, in_order_{};
};

}  // namespace

std::unique_ptr<RowSampler> make_neon_sampler(const Sampling& sampling) {
  if (sampling.is_from_rgb()) return std::make_unique<NeonRgbSampler>(sampling);
  const int reach = widest_reach(sampling);
  if (reach < kWindow) return std::make_unique<NeonSampler<1>>(sampling);
  if (reach < 2 * kWindow) return std::make_unique<NeonSampler<2>>(sampling);
  if (reach < 4 * kWindow) return std::make_unique<NeonSampler<4>>(sampling);
  return nullptr;
}

}  // namespace tpu::vision

#else

std::unique_ptr<tpu::vision::RowSampler> tpu::vision::make_neon_sampler(const Sampling&) {
  return nullptr;
}

#endif
