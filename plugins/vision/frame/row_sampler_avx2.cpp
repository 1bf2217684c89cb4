// For x86-64, where AVX2 is found at run time. Columns are gathered from the staged rows.

#include "plugins/vision/frame/row_sampler.h"

#if defined(__x86_64__)

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "plugins/vision/frame/rgb_sampler.h"
#include "plugins/vision/frame/staged_rows.h"

namespace tpu::vision {
namespace {

constexpr size_t kBlock = 16;    // columns made at a time
constexpr size_t kPadding = 32;  // bytes that a store may overrun

[[gnu::target("avx2")]] __m256i load(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

[[gnu::target("avx2")]] __m256i mix_words(__m256i a, __m256i b, __m256i weight) {
  const __m256i base = _mm256_add_epi16(_mm256_slli_epi16(a, 8), _mm256_set1_epi16(128));
  const __m256i change = _mm256_mullo_epi16(_mm256_sub_epi16(b, a), weight);
  return _mm256_srli_epi16(_mm256_add_epi16(base, change), 8);
}

[[gnu::target("avx2")]] void mix_rows(const uint8_t* top, const uint8_t* bottom, uint32_t weight,
                                      size_t size, uint8_t* out) {
  if (size < sizeof(__m256i)) return mix_bytes(top, bottom, weight, size, out);
  const __m256i weights = _mm256_set1_epi16(static_cast<int16_t>(weight));
  const __m256i zero = _mm256_setzero_si256();
  for (size_t next = 0; next < size; next += sizeof(__m256i)) {
    const size_t i = std::min(next, size - sizeof(__m256i));
    const __m256i a = load(top + i), b = load(bottom + i);
    const __m256i low =
        mix_words(_mm256_unpacklo_epi8(a, zero), _mm256_unpacklo_epi8(b, zero), weights);
    const __m256i high =
        mix_words(_mm256_unpackhi_epi8(a, zero), _mm256_unpackhi_epi8(b, zero), weights);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i), _mm256_packus_epi16(low, high));
  }
}

struct ChannelColumns {
  const uint8_t* mixed = nullptr;
  int step = 1;
  std::vector<int32_t> offsets;  // into `mixed`; both lists are padded to whole blocks
  std::vector<int16_t> weights;
};

/// Eight words, each with a left sample in its low half and the right one in its high half.
[[gnu::target("avx2")]] __m256i gather_neighbours(const ChannelColumns& channel, size_t first) {
  const __m256i offsets = load(&channel.offsets[first]);
  const __m256i left =
      _mm256_i32gather_epi32(reinterpret_cast<const int*>(channel.mixed), offsets, 1);
  const __m256i right =
      channel.step < 4
          ? _mm256_srl_epi32(left, _mm_cvtsi32_si128(8 * channel.step))
          : _mm256_i32gather_epi32(reinterpret_cast<const int*>(channel.mixed + 4), offsets, 1);
  return _mm256_and_si256(_mm256_blend_epi16(left, _mm256_slli_epi32(right, 16), 0xAA),
                          _mm256_set1_epi16(0xFF));
}

/// A block of one channel, as 16-bit values in order.
[[gnu::target("avx2"), gnu::always_inline]] inline __m256i sample_block(
    const ChannelColumns& channel, size_t first) {
  const __m256i a = gather_neighbours(channel, first), b = gather_neighbours(channel, first + 8);
  const __m256i low = _mm256_set1_epi32(0xFFFF);
  const __m256i left = _mm256_packus_epi32(_mm256_and_si256(a, low), _mm256_and_si256(b, low));
  const __m256i right = _mm256_packus_epi32(_mm256_srli_epi32(a, 16), _mm256_srli_epi32(b, 16));
  return mix_words(_mm256_permute4x64_epi64(left, 0xD8), _mm256_permute4x64_epi64(right, 0xD8),
                   load(&channel.weights[first]));
}

[[gnu::target("avx2")]] __m256i term(__m256i value, int16_t zero, int16_t factor) {
  const __m256i centred = _mm256_sub_epi16(value, _mm256_set1_epi16(zero));
  return _mm256_mulhrs_epi16(_mm256_slli_epi16(centred, 2), _mm256_set1_epi16(factor));
}

/// Clamps and interleaves a block. Overruns its 48 bytes by four.
[[gnu::target("avx2")]] void store_rgb(__m256i red, __m256i green, __m256i blue, uint8_t* out) {
  const __m256i red_blue = _mm256_packus_epi16(red, blue);
  const __m256i greens = _mm256_packus_epi16(green, green);
  const __m256i red_green = _mm256_unpacklo_epi8(red_blue, greens);
  const __m256i blue_spare = _mm256_unpackhi_epi8(red_blue, greens);
  const __m256i drop_spare = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1));
  const __m256i a = _mm256_shuffle_epi8(_mm256_unpacklo_epi16(red_green, blue_spare), drop_spare);
  const __m256i b = _mm256_shuffle_epi8(_mm256_unpackhi_epi16(red_green, blue_spare), drop_spare);
  _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm256_castsi256_si128(a));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(out + 12), _mm256_castsi256_si128(b));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(out + 24), _mm256_extracti128_si256(a, 1));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(out + 36), _mm256_extracti128_si256(b, 1));
}

class Avx2Sampler final : public RowSampler {
 public:
  explicit Avx2Sampler(const Sampling& sampling)
      : rows_(sampling),
        factors_(sampling.format),
        count_(sampling.columns.size()),
        channel_count_(sampling.channel_count()),
        row_((count_ + kBlock) * channel_count_ + kPadding) {
    const Layout& layout = layout_of(sampling.format.pixels);
    for (size_t c = 0; c < channel_count_; ++c) {
      channels_[c] = plan_columns(layout.channels[c], sampling.columns);
    }
  }

  void start_frame() override { rows_.forget(); }
  void sample(const Frame& frame, Neighbours row, uint8_t* out) override {
    rows_.load(frame, row, mix_rows);
    if (channel_count_ == 1) {
      make_single();
    } else {
      make_rgb();
    }
    std::memcpy(out, row_.data(), count_ * channel_count_);
  }

 private:
  ChannelColumns plan_columns(const Channel& channel,
                              const std::vector<Neighbours>& columns) const {
    ChannelColumns plan{rows_.begin(), channel.step};
    for (const Neighbours between : columns) {
      plan.offsets.push_back(
          static_cast<int32_t>(rows_.sample(channel, between.first) - plan.mixed));
      plan.weights.push_back(static_cast<int16_t>(between.weight_at(channel.shift_x)));
    }
    plan.offsets.resize(count_ + kBlock);
    plan.weights.resize(count_ + kBlock);
    return plan;
  }

  [[gnu::target("avx2")]] void make_single() {
    for (size_t i = 0; i < count_; i += kBlock) {
      const __m256i block = sample_block(channels_[0], i);
      _mm_storeu_si128(
          reinterpret_cast<__m128i*>(&row_[i]),
          _mm_packus_epi16(_mm256_castsi256_si128(block), _mm256_extracti128_si256(block, 1)));
    }
  }

  [[gnu::target("avx2")]] void make_rgb() {
    const YuvToRgb k = factors_;
    for (size_t i = 0; i < count_; i += kBlock) {
      const __m256i luma = term(sample_block(channels_[0], i), k.black, k.luma);
      const __m256i u = sample_block(channels_[1], i), v = sample_block(channels_[2], i);
      const __m256i green = _mm256_add_epi16(term(u, 128, k.green_u), term(v, 128, k.green_v));
      store_rgb(_mm256_add_epi16(luma, term(v, 128, k.red_v)), _mm256_add_epi16(luma, green),
                _mm256_add_epi16(luma, term(u, 128, k.blue_u)), &row_[3 * i]);
    }
  }

  StagedRows rows_;
  YuvToRgb factors_;
  size_t count_, channel_count_;
  std::vector<uint8_t> row_;
  std::array<ChannelColumns, 3> channels_;
};

/// Makes four pixels at a time: two in each half of a vector, from eight bytes that hold a
/// column's left and right pixels.
class Avx2RgbSampler final : public RgbSampler {
 public:
  explicit Avx2RgbSampler(const Sampling& sampling) : RgbSampler(sampling) {
    for (Picks* picks : {&lefts_, &rights_, &weights_}) picks->fill(-1);  // which picks a zero
    for (int byte = 0; byte < 6; ++byte) {
      lefts_[2 * byte] = static_cast<int8_t>(source_of(byte, 8));
      rights_[2 * byte] = static_cast<int8_t>(source_of(byte, 8) + step());
      weights_[2 * byte] = static_cast<int8_t>(byte / 3 * sizeof(Column) + 6);
    }
    for (int byte = 0; byte < 12; ++byte)
      in_order_[byte] = static_cast<int8_t>(source_of(byte, step()));
  }

 private:
  using Picks = std::array<int8_t, 16>;

  [[gnu::target("avx2")]] static __m128i load_half(const void* from) {
    return _mm_loadu_si128(static_cast<const __m128i*>(from));
  }
  [[gnu::target("avx2")]] static __m256i twice(const Picks& picks) {
    return _mm256_broadcastsi128_si256(load_half(picks.data()));
  }
  /// Four loads, as a gather takes longer.
  [[gnu::target("avx2")]] static __m256i pixels_of(const uint8_t* row, const Column* columns) {
    __m256i each[4];
    for (int i = 0; i < 4; ++i)
      each[i] = _mm256_broadcastq_epi64(_mm_loadu_si64(row + columns[i].offset));
    return _mm256_blend_epi32(_mm256_blend_epi32(each[0], each[1], 0x0C),
                              _mm256_blend_epi32(each[2], each[3], 0xC0), 0xF0);
  }

  [[gnu::target("avx2")]] void mix_pixels(Rows rows, std::span<const Column> columns,
                                          uint8_t* rgb) const override {
    const __m256i lefts = twice(lefts_), rights = twice(rights_), weights = twice(weights_);
    const __m256i down = _mm256_set1_epi16(static_cast<int16_t>(rows.weight));
    for (size_t i = 0; i < columns.size(); i += 4, rgb += 12) {
      const __m256i top = pixels_of(rows.top, &columns[i]);
      const __m256i bottom = pixels_of(rows.bottom, &columns[i]);
      const __m256i mixed = mix_words(
          mix_words(_mm256_shuffle_epi8(top, lefts), _mm256_shuffle_epi8(bottom, lefts), down),
          mix_words(_mm256_shuffle_epi8(top, rights), _mm256_shuffle_epi8(bottom, rights), down),
          _mm256_shuffle_epi8(load(&columns[i]), weights));
      const __m256i bytes = _mm256_packus_epi16(mixed, mixed);
      _mm_storeu_si64(rgb, _mm256_castsi256_si128(bytes));
      _mm_storeu_si64(rgb + 6, _mm256_extracti128_si256(bytes, 1));
    }
  }

  [[gnu::target("avx2")]] void reorder(const uint8_t* pixels, size_t count,
                                       uint8_t* rgb) const override {
    const __m128i picks = load_half(in_order_.data());
    const int advance = 4 * step();
    for (const uint8_t* const end = rgb + 3 * count; rgb != end; pixels += advance, rgb += 12)
      _mm_storeu_si128(reinterpret_cast<__m128i*>(rgb), _mm_shuffle_epi8(load_half(pixels), picks));
  }

  Picks lefts_{}, rights_{}, weights_{}, in_order_{};
};

}  // namespace

std::unique_ptr<RowSampler> make_avx2_sampler(const Sampling& sampling) {
  if (!__builtin_cpu_supports("avx2")) return nullptr;
  if (sampling.is_from_rgb()) return std::make_unique<Avx2RgbSampler>(sampling);
  return std::make_unique<Avx2Sampler>(sampling);
}

}  // namespace tpu::vision

#else

std::unique_ptr<tpu::vision::RowSampler> tpu::vision::make_avx2_sampler(const Sampling&) {
  return nullptr;
}

#endif
