#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "plugins/vision/frame/layout.h"

namespace tpu::vision {

// The arithmetic that every RowSampler follows, so that all give the same bytes:
//  1. Two samples mix as (a * (256 - weight) + b * weight + 128) >> 8, first down, then across.
//     Every term fits 16 bits, so a 32-bit word mixes two channels at once.
//  2. A pixel's chroma is that of the sample that covers it, as when a frame is converted first and
//     resized after. Half of the rows and columns then need one chroma sample, not two.
//  3. Red, green and blue are clamped sums of YuvToRgb::term(), each rounded by itself, so that a
//     table and a rounding 16-bit multiplication (pmulhrsw, vqrdmulh) agree.

inline constexpr uint32_t kFullWeight = 256;
inline constexpr uint32_t kLaneHalf = 0x00800080;

/// Two 16-bit values in a word.
inline uint32_t lanes(uint32_t low, uint32_t high) { return low | high << 16; }

/// Two neighbouring rows or columns, and the share of the second. With a weight of 0, the second
/// is the first.
struct Neighbours {
  int first = 0;
  uint32_t weight = 0;  // below kFullWeight

  int second() const { return first + (weight != 0); }
  /// The weight in a channel where 1 << shift pixels share a sample.
  uint32_t weight_at(int shift) const { return first >> shift == second() >> shift ? 0 : weight; }
};

/// Factors in units of 1/8192.
struct YuvToRgb {
  explicit YuvToRgb(const FrameFormat& format);
  static int term(int value, int factor) { return (value * factor + 4096) >> 13; }

  int16_t black, luma, red_v, green_u, green_v, blue_u;
};

struct Sampling {
  FrameFormat format;
  std::vector<Neighbours> columns;  // ascending
  bool first_channel_only = false;  // as stored, a byte for each column; otherwise R, G and B
  bool unscaled = false;            // the columns are all of the frame's, and no rows are mixed
  bool nearest = false;             // neither columns nor rows are mixed

  bool is_from_rgb() const { return layout_of(format.pixels).model == ColorModel::kRgb; }
  size_t channel_count() const { return first_channel_only ? 1 : 3; }
};

/// Makes one row of the scaled picture at a time.
class RowSampler {
 public:
  virtual ~RowSampler() = default;
  /// Comes before a frame's first row, as the rows that were read of the last one are now stale.
  virtual void start_frame() {}
  virtual void sample(const Frame& frame, Neighbours row, uint8_t* out) = 0;
};

std::unique_ptr<RowSampler> make_portable_sampler(const Sampling& sampling);

/// Null unless the picture is unscaled, and is RGB, or YUV whose pixels share their chroma in
/// pairs.
std::unique_ptr<RowSampler> make_unscaled_sampler(const Sampling& sampling);

// Each is null on another processor, and for a picture that it is not made for.
std::unique_ptr<RowSampler> make_armv6_sampler(const Sampling& sampling);
std::unique_ptr<RowSampler> make_neon_sampler(const Sampling& sampling);
std::unique_ptr<RowSampler> make_avx2_sampler(const Sampling& sampling);

}  // namespace tpu::vision
