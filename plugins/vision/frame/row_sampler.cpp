// The portable sampler, shaped for a 32-bit core with few registers and no vector unit.

#include "plugins/vision/frame/row_sampler.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace tpu::vision {
namespace {

constexpr uint32_t kLaneMask = 0x00FF00FF;
constexpr uint32_t kLaneHalf = 0x00800080;

uint32_t lanes(uint32_t low, uint32_t high) { return low | high << 16; }

uint32_t mix_lanes(uint32_t a, uint32_t b, uint32_t weight) {
  // A borrow between the lanes of the difference is paid back by the sum.
  return ((b - a) * weight + kLaneHalf + (a << 8)) >> 8 & kLaneMask;
}

/// A column of the first channel. Its right neighbour is always read, so that no branch is needed.
struct SingleColumn {
  uint32_t offset;
  uint32_t weights;  // crossed, so that one product mixes two lanes into its top byte
};

/// A column of the other two channels.
struct PairColumn {
  uint32_t offset;
  uint32_t weight;
};

template <int kStep>
void sample_single(const uint8_t* top, const uint8_t* bottom, uint32_t weight,
                   std::span<const SingleColumn> columns, uint8_t* out) {
#pragma GCC unroll 4
  for (const SingleColumn column : columns) {
    const uint8_t* above = top + column.offset;
    const uint8_t* below = bottom + column.offset;
    const uint32_t mixed =
        mix_lanes(lanes(above[0], above[kStep]), lanes(below[0], below[kStep]), weight);
    *out++ = (mixed * column.weights + (kLaneHalf << 16)) >> 24;
  }
}

/// Converts with three look-ups, whose sum holds blue and green in 11 bits each and red, which
/// overshoots less than blue, in the top 10.
class YuvTables {
 public:
  explicit YuvTables(const YuvToRgb& k) {
    for (int i = 0; i < 256; ++i) {
      const int luma = YuvToRgb::term(i - k.black, k.luma);
      y_[i] = pack(luma, luma, luma);
      u_[i] = pack(0, YuvToRgb::term(i - 128, k.green_u), YuvToRgb::term(i - 128, k.blue_u));
      v_[i] = pack(YuvToRgb::term(i - 128, k.red_v), YuvToRgb::term(i - 128, k.green_v), 0);
    }
  }

  void operator()(uint32_t y, uint32_t uv, uint8_t* rgb) const {
    uint32_t sum = y_[y] + u_[uv & 0xFF] + v_[uv >> 16];
    if (sum & ~pack(255, 255, 255)) [[unlikely]] {
      sum += pack(kRoom, kRoom, 2 * kRoom);  // so that no field borrows from the next
      sum = pack(clamp(sum >> 22, kRoom), clamp(sum >> 11 & 0x7FF, kRoom),
                 clamp(sum & 0x7FF, 2 * kRoom));
    }
    rgb[0] = sum >> 22;
    rgb[1] = sum >> 11;
    rgb[2] = sum;
  }

 private:
  static constexpr int kRoom = 256;
  static constexpr uint32_t pack(uint32_t red, uint32_t green, uint32_t blue) {
    return (red << 22) + (green << 11) + blue;
  }
  static uint32_t clamp(uint32_t field, int zero) {
    return std::clamp(static_cast<int>(field) - zero, 0, 255);
  }

  std::array<uint32_t, 256> y_, u_, v_;
};

struct Interleave {
  void operator()(uint32_t green, uint32_t blue_red, uint8_t* rgb) const {
    rgb[0] = blue_red >> 16;
    rgb[1] = green;
    rgb[2] = blue_red;
  }
};

/// One row of the second and third channels.
struct PairRow {
  const uint8_t* low;
  const uint8_t* high;

  uint32_t operator[](uint32_t offset) const { return lanes(low[offset], high[offset]); }
};

struct MixedPairRows {
  PairRow top, bottom;
  uint32_t weight;

  uint32_t operator[](uint32_t offset) const {
    return mix_lanes(top[offset], bottom[offset], weight);
  }
};

// Kept apart from its caller, so that the loop has every register.
template <class Row, class Convert>
[[gnu::noinline]] void sample_pairs(Row row, uint32_t step, std::span<const PairColumn> columns,
                                    const uint8_t* singles, const Convert& convert, uint8_t* out) {
  for (const PairColumn column : columns) {
    uint32_t pair = row[column.offset];
    if (column.weight) pair = mix_lanes(pair, row[column.offset + step], column.weight);
    convert(*singles++, pair, out);
    out += 3;
  }
}

class PortableSampler final : public RowSampler {
 public:
  explicit PortableSampler(const Sampling& sampling)
      : layout_(layout_of(sampling.format.pixels)), tables_(YuvToRgb(sampling.format)) {
    constexpr decltype(&sample_single<0>) kByStep[] = {
        sample_single<0>, sample_single<1>, sample_single<2>, sample_single<3>, sample_single<4>};
    const int last = sampling.format.width - 1;
    const Channel& single = layout_.channels[0];
    const Channel& pair = layout_.channels[1];
    sample_single_ = kByStep[last == 0 ? 0 : single.step];
    for (Tap tap : sampling.columns) {
      if (!sampling.first_channel_only) {
        pair_columns_.push_back(
            {static_cast<uint32_t>(pair.column(tap.first)), tap.weight_at(pair.shift_x)});
      }
      // The last pixel has no right neighbour, so it is reached from its left one.
      if (tap.first == last && last > 0) tap = {last - 1, kFullWeight};
      single_columns_.push_back({static_cast<uint32_t>(single.column(tap.first)),
                                 lanes(tap.weight, kFullWeight - tap.weight)});
    }
    singles_.resize(pair_columns_.size());
  }

  void sample(const Frame& frame, Tap row, uint8_t* out) override {
    const Channel& single = layout_.channels[0];
    sample_single_(single.row(frame, row.first), single.row(frame, row.second()), row.weight,
                   single_columns_, singles_.empty() ? out : singles_.data());
    if (singles_.empty()) return;
    if (layout_.model == ColorModel::kYuv) {
      add_pairs(frame, row, tables_, out);
    } else {
      add_pairs(frame, row, Interleave{}, out);
    }
  }

 private:
  template <class Convert>
  void add_pairs(const Frame& frame, Tap row, const Convert& convert, uint8_t* out) const {
    const Channel& low = layout_.channels[1];
    const Channel& high = layout_.channels[2];
    const PairRow top{low.row(frame, row.first), high.row(frame, row.first)};
    if (const uint32_t weight = row.weight_at(low.shift_y)) {
      const PairRow bottom{low.row(frame, row.second()), high.row(frame, row.second())};
      sample_pairs(MixedPairRows{top, bottom, weight}, low.step, pair_columns_, singles_.data(),
                   convert, out);
    } else {
      sample_pairs(top, low.step, pair_columns_, singles_.data(), convert, out);
    }
  }

  Layout layout_;
  YuvTables tables_;
  decltype(&sample_single<0>) sample_single_;
  std::vector<SingleColumn> single_columns_;
  std::vector<PairColumn> pair_columns_;
  std::vector<uint8_t> singles_;
};

}  // namespace

YuvToRgb::YuvToRgb(const FrameFormat& format) {
  const YuvEncoding encoding(format);
  const auto fixed = [](double factor) { return static_cast<int16_t>(std::lround(factor * 8192)); };
  const double from_v = 2 * (1 - encoding.red) / encoding.chroma_span;
  const double from_u = 2 * (1 - encoding.blue) / encoding.chroma_span;
  black = static_cast<int16_t>(encoding.black);
  luma = fixed(1 / encoding.luma_span);
  red_v = fixed(from_v);
  green_u = fixed(-from_u * encoding.blue / encoding.green);
  green_v = fixed(-from_v * encoding.red / encoding.green);
  blue_u = fixed(from_u);
}

std::unique_ptr<RowSampler> make_portable_sampler(const Sampling& sampling) {
  return std::make_unique<PortableSampler>(sampling);
}

}  // namespace tpu::vision
