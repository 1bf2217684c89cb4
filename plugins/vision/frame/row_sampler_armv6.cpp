// For the Pi Zero, whose only vectors are two 16-bit lanes or four bytes in an ordinary register.
// With 14 of those, every distance in the inner loop is a constant and every address is planned.

#include "plugins/vision/frame/row_sampler.h"

#if defined(__ARM_FEATURE_SIMD32)

#include <arm_acle.h>

#include <algorithm>
#include <span>
#include <utility>

#include "plugins/vision/frame/rgb_sampler.h"
#include "plugins/vision/frame/staged_rows.h"
#include "plugins/vision/word.h"

namespace tpu::vision {
namespace {

// Holds a YUY2 row of 1280 pixels, and is within the reach of a load's offset.
constexpr int kPitch = 2560;

// Left to itself, GCC takes two or three instructions for each of these.

uint32_t odd_bytes(uint32_t word) {
  uint32_t result;
  asm("uxtb16 %0, %1, ror #8" : "=r"(result) : "r"(word));
  return result;
}

uint32_t low_halves(uint32_t low, uint32_t high) {
  uint32_t result;
  asm("pkhbt %0, %1, %2, lsl #16" : "=r"(result) : "r"(low), "r"(high));
  return result;
}

uint32_t high_halves(uint32_t low, uint32_t high) {
  uint32_t result;
  asm("pkhtb %0, %2, %1, asr #16" : "=r"(result) : "r"(low), "r"(high));
  return result;
}

uint32_t clamped_high_half(uint32_t word) {
  uint32_t result;
  asm("usat %0, #8, %1, asr #16" : "=r"(result) : "r"(word));
  return result;
}

uint32_t multiply_add(uint32_t a, uint32_t b, uint32_t sum) {
  asm("mla %0, %1, %2, %3" : "=r"(sum) : "r"(a), "r"(b), "r"(sum));
  return sum;
}

void store_half(uint16_t half, uint8_t* to) { std::memcpy(to, &half, sizeof half); }

/// The two lanes mixed, in bits 8 to 15.
uint32_t weigh(uint32_t pair, uint32_t weights) { return __smlad(pair, weights, 128); }

uint32_t weights_of(uint32_t weight) { return lanes(kFullWeight - weight, weight); }

// Mixes the four bytes of B into A. Whole words are weighed as they are: that sum, less the odd
// bytes' share, is the even bytes' share.
#define MIX_WORD(A, B)              \
  "mla r6, " A                      \
  ", %[rest], %[halves]\n"          \
  "uxtb16 " A ", " A                \
  ", ror #8\n"                      \
  "mla " A ", " A                   \
  ", %[rest], %[half]\n"            \
  "mla r6, " B                      \
  ", %[weight], r6\n"               \
  "uxtb16 " B ", " B                \
  ", ror #8\n"                      \
  "mla " A ", " B ", %[weight], " A \
  "\n"                              \
  "sub r6, r6, " A                  \
  ", lsl #8\n"                      \
  "lsr r6, r6, #8\n"                \
  "sel " A ", " A ", r6\n"

/// Mixes `below` into `row`, both aligned, and runs on to a multiple of 32 bytes. GCC's own code
/// for this loop is half as long again.
[[gnu::optimize("O2")]]  // unoptimised, GCC cannot spare twelve registers
void mix_rows(uint8_t* row, const uint8_t* below, size_t size, uint32_t weight) {
  static_assert(StagedRows::kAlignment % 32 == 0);
  asm volatile(
      "lsl r6, %[half], #8\n"
      "uadd8 r6, r6, r6\n"  // these carries make sel take the odd bytes from its first operand
      "1:\n"
      ".rept 4\n"
      "ldm %[row], {r2, r3}\n"
      "ldm %[below]!, {r4, r5}\n"  //
      MIX_WORD("r2", "r4") MIX_WORD("r3", "r5")
      "stm %[row]!, {r2, r3}\n"
      ".endr\n"
      "subs %[size], %[size], #32\n"
      "bgt 1b\n"
      : [row] "+&r"(row), [below] "+&r"(below), [size] "+&r"(size)
      : [weight] "r"(weight), [rest] "r"(kFullWeight - weight), [half] "r"(kLaneHalf),
        [halves] "r"(kLaneHalf | kLaneHalf << 8)
      : "r2", "r3", "r4", "r5", "r6", "cc", "memory");
}

// A - (A - B) / 2, which rounds up as the general mix does.
#define AVERAGE_WORD(A, B) "uhsub8 " B ", " A ", " B "\n usub8 " A ", " A ", " B "\n"

/// The same for a weight of one half, which common sizes give to many rows.
[[gnu::optimize("O2")]]  // as above
void average_rows(uint8_t* row, const uint8_t* below, size_t size) {
  asm volatile(
      "1:\n"
      ".rept 2\n"
      "ldm %[row], {r2, r3, r4, r5}\n"
      "ldm %[below]!, {r6, r8, ip, lr}\n"                //
      AVERAGE_WORD("r2", "r6") AVERAGE_WORD("r3", "r8")  //
      AVERAGE_WORD("r4", "ip") AVERAGE_WORD("r5", "lr")  //
      "stm %[row]!, {r2, r3, r4, r5}\n"
      ".endr\n"
      "subs %[size], %[size], #32\n"
      "bgt 1b\n"
      : [row] "+&r"(row), [below] "+&r"(below), [size] "+&r"(size)
      :
      : "r2", "r3", "r4", "r5", "r6", "r8", "ip", "lr", "cc", "memory");
}

/// A sample mixed with its neighbour, which lies kStep bytes on.
template <int kStep>
uint32_t across(const uint8_t* sample, uint32_t weights) {
  if constexpr (kStep == 0) return *sample;
  const uint32_t pair = kStep == 2 ? __uxtb16(word_at(sample)) : lanes(sample[0], sample[kStep]);
  return weigh(pair, weights) >> 8;
}

/// The same for U and for V, which lies kToV bytes from it.
template <int kStep, int kToV>
std::pair<uint32_t, uint32_t> chroma_across(const uint8_t* u, uint32_t weights) {
  if constexpr (kStep == 2) {  // one word holds all four samples
    const uint32_t word = word_at(u + std::min(kToV, 0));
    const uint32_t first = weigh(__uxtb16(word), weights) >> 8;
    const uint32_t second = weigh(odd_bytes(word), weights) >> 8;
    return kToV > 0 ? std::pair(first, second) : std::pair(second, first);
  }
  return {across<kStep>(u, weights), across<kStep>(u + kToV, weights)};
}

/// As across() for a step of one, when the lower row is still unmixed in the spare copy.
uint32_t down_and_across(const uint8_t* sample, uint32_t row_weights, uint32_t weights) {
  const uint32_t square = low_halves(word_at(sample), word_at(sample - kPitch));
  const uint32_t left = weigh(__uxtb16(square), row_weights);
  const uint32_t right = weigh(odd_bytes(square), row_weights);
  return weigh(odd_bytes(low_halves(left, right)), weights) >> 8;
}

/// YuvToRgb's terms in signed lanes: green in the low one, and blue or red in the high one.
struct Tables {
  explicit Tables(const YuvToRgb& k) {
    // The chroma terms of green are kept positive, so that their sum carries nothing upwards.
    constexpr int kBias = 256;
    for (int i = 0; i < 256; ++i) {
      const int luma = YuvToRgb::term(i - k.black, k.luma), c = i - 128;
      y[i] = low_halves(luma - 2 * kBias, luma);
      u[i] = low_halves(YuvToRgb::term(c, k.green_u) + kBias, YuvToRgb::term(c, k.blue_u));
      v[i] = low_halves(YuvToRgb::term(c, k.green_v) + kBias, YuvToRgb::term(c, k.red_v));
    }
  }

  std::array<uint32_t, 256> y, u, v;
};

struct Column {
  const uint8_t* luma;
  const uint8_t* u;
  uint32_t weights;
  uint8_t* rgb;
};

/// Loads a column and steps on in one instruction, which fills its registers in ascending order.
/// The compiler is not told that it reads memory: columns never change once they are planned.
Column take(const Column*& next) {
  register const uint8_t* luma asm("r4");
  register const uint8_t* u asm("r5");
  register uint32_t weights asm("r6");
  register uint8_t* rgb asm("r8");  // r7 may be the frame pointer
  asm("ldmia %0!, {%1, %2, %3, %4}" : "+r"(next), "=r"(luma), "=r"(u), "=r"(weights), "=r"(rgb));
  return {luma, u, weights, rgb};
}

constexpr int kTwoRows = -1;   // as a step of luma: see down_and_across
constexpr size_t kUnroll = 4;  // columns made at a time

/// A step is 0 where a column takes only one sample. V lies kToV bytes from U.
template <int kLumaStep, int kChromaStep, int kToV>
void make_pixels(std::span<const Column> columns, uint32_t row_weights, const uint32_t* y_table,
                 const uint32_t* u_table, const uint32_t* v_table) {
  for (const Column *next = columns.data(), *end = next + columns.size(); next != end;) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kUnroll; ++i) {
      const Column at = take(next);
      const uint32_t y =
          y_table[kLumaStep == kTwoRows ? down_and_across(at.luma, row_weights, at.weights)
                                        : across<kLumaStep>(at.luma, at.weights)];
      const auto [blueness, redness] = chroma_across<kChromaStep, kToV>(at.u, at.weights);
      const uint32_t u = u_table[blueness], v = v_table[redness];
      const uint32_t green_blue = __usat16(__sadd16(y, u + (v & 0xFFFF)), 8);
      at.rgb[0] = clamped_high_half(__sadd16(y, v));
      store_half(green_blue | green_blue >> 8, at.rgb + 1);
    }
  }
}

/// Columns that mix two chroma samples are made apart from the rest, so that no loop branches.
using Passes = std::array<decltype(&make_pixels<1, 0, 1>), 2>;

template <int kLumaStep, int kChromaStep, int kToV>
Passes passes() {
  return {make_pixels<kLumaStep, 0, kToV>, make_pixels<kLumaStep, kChromaStep, kToV>};
}

template <int kLumaStep>
Passes passes_for(const Layout& layout) {
  const Channel &u = layout.channels[1], &v = layout.channels[2];
  if (u.step == 4) return passes < kLumaStep == 0 ? 0 : 2, 4, 2 > ();
  if (u.step == 1) return passes<kLumaStep, 1, kPitch>();
  return u.offset < v.offset ? passes<kLumaStep, 2, 1>() : passes<kLumaStep, 2, -1>();
}

class Armv6Sampler final : public RowSampler {
 public:
  Armv6Sampler(const Sampling& sampling, StagedRows rows)
      : rows_(std::move(rows)),
        tables_(YuvToRgb(sampling.format)),
        rgb_(3 * sampling.columns.size()) {
    const Layout& layout = layout_of(sampling.format.pixels);
    const Channel &luma = layout.channels[0], &u = layout.channels[1];
    // Mixing whole rows costs about half as much for each source pixel as this for each column.
    const size_t source_pixels = sampling.columns.back().first - sampling.columns.front().first;
    is_sparse_ = luma.step == 1 && 2 * source_pixels > 3 * sampling.columns.size();
    halves_are_cheap_ = source_pixels < 3 * sampling.columns.size();
    one_row_ = sampling.nearest ? passes_for<0>(layout) : passes_for<1>(layout);
    two_rows_ = passes_for<kTwoRows>(layout);

    uint8_t* rgb = rgb_.data();
    for (const Neighbours between : sampling.columns) {
      columns_[between.weight_at(u.shift_x) != 0].push_back({rows_.sample(luma, between.first),
                                                             rows_.sample(u, between.first),
                                                             weights_of(between.weight), rgb});
      rgb += 3;
    }
    for (std::vector<Column>& columns : columns_) {
      while (columns.size() % kUnroll != 0) columns.push_back(columns.back());
    }
  }

  void start_frame() override { rows_.forget(); }
  void sample(const Frame& frame, Neighbours row, uint8_t* out) override {
    const bool is_half = row.weight == kFullWeight / 2;
    const bool two_rows = is_sparse_ && row.weight != 0 && !(is_half && halves_are_cheap_);
    const auto stage = [&](const uint8_t* top, const uint8_t* bottom, uint32_t weight, size_t size,
                           uint8_t* copy) {
      std::memcpy(copy, top, size);
      std::memcpy(rows_.spare(), bottom, size);
      if (two_rows && copy == rows_.begin()) return;
      if (is_half) return average_rows(copy, rows_.spare(), size);
      mix_rows(copy, rows_.spare(), size, weight);
    };
    rows_.load(frame, row, stage);
    const Passes& passes = two_rows ? two_rows_ : one_row_;
    for (size_t i = 0; i < passes.size(); ++i) {
      passes[i](columns_[i], weights_of(row.weight), tables_.y.data(), tables_.u.data(),
                tables_.v.data());
    }
    std::memcpy(out, rgb_.data(), rgb_.size());
  }

 private:
  StagedRows rows_;
  Tables tables_;
  std::vector<uint8_t> rgb_;
  bool is_sparse_ = false, halves_are_cheap_ = false;
  Passes one_row_, two_rows_;
  std::array<std::vector<Column>, 2> columns_;  // for each pass
};

template <int kStep, bool kBlueFirst>
class Armv6RgbSampler final : public RgbSampler {
 public:
  explicit Armv6RgbSampler(const Sampling& sampling) : RgbSampler(sampling) {}

 private:
  /// Each colour of a pixel and of the next, as lanes.
  static std::array<uint32_t, 3> colors_at(const uint8_t* pixel) {
    const uint32_t left = word_at(pixel), right = word_at(pixel + kStep);
    const uint32_t first_two = low_halves(left, right);
    return {__uxtb16(first_two), odd_bytes(first_two), __uxtb16(high_halves(left, right))};
  }

  // A mixed value is the upper byte of a half word. Going from right to left, each is stored with
  // its lower byte, which the next store covers.
  void mix_pixels(Rows rows, std::span<const Column> columns, uint8_t* rgb) const override {
    const ptrdiff_t down = rows.bottom - rows.top;
    const uint32_t keep = kFullWeight - rows.weight;
    rgb += 3 * columns.size();
    for (const Column* column = std::to_address(columns.end()); column != columns.data();) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kUnroll; ++i) {
        const uint8_t* const pixel = rows.top + (--column)->offset;
        std::array<uint32_t, 3> sums = colors_at(pixel);
        for (uint32_t& sum : sums) sum = multiply_add(sum, keep, kLaneHalf);
        const std::array<uint32_t, 3> below = colors_at(pixel + down);
        const uint32_t weights = column->weights;
        rgb -= 3;
        for (int to = 2; to >= 0; --to) {
          const int from = kBlueFirst ? 2 - to : to;
          const uint32_t pair = odd_bytes(multiply_add(below[from], rows.weight, sums[from]));
          const auto mixed = static_cast<uint16_t>(__smlad(pair, weights, kLaneHalf));
          store_half(mixed, rgb + to - 1);
        }
      }
    }
  }

  void reorder(const uint8_t* pixels, size_t count, uint8_t* rgb) const override {
    for (const uint8_t* const end = rgb + 3 * count; rgb != end;) {
#pragma GCC unroll 16
      for (size_t i = 0; i < kBlock; ++i, pixels += kStep, rgb += 3)
        copy_pixel<kBlueFirst>(pixels, rgb);
    }
  }
};

template <int kStep>
std::unique_ptr<RowSampler> make_rgb_sampler(const Sampling& sampling) {
  const auto& [green, blue, red] = layout_of(sampling.format.pixels).channels;
  if (blue.offset < red.offset) return std::make_unique<Armv6RgbSampler<kStep, true>>(sampling);
  return std::make_unique<Armv6RgbSampler<kStep, false>>(sampling);
}

}  // namespace

std::unique_ptr<RowSampler> make_armv6_sampler(const Sampling& sampling) {
  if (sampling.first_channel_only) return nullptr;
  if (sampling.is_from_rgb()) {
    const bool is_padded = layout_of(sampling.format.pixels).channels[0].step == 4;
    return is_padded ? make_rgb_sampler<4>(sampling) : make_rgb_sampler<3>(sampling);
  }
  StagedRows rows(sampling, kPitch);
  if (rows.pitch() != kPitch) return nullptr;
  return std::make_unique<Armv6Sampler>(sampling, std::move(rows));
}

}  // namespace tpu::vision

#else

std::unique_ptr<tpu::vision::RowSampler> tpu::vision::make_armv6_sampler(const Sampling&) {
  return nullptr;
}

#endif
