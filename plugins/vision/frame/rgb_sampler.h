#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "plugins/vision/frame/row_sampler.h"
#include "plugins/vision/word.h"

namespace tpu::vision {

/// What the tuned samplers of packed RGB share, in whatever order its bytes are. Camera memory may
/// be uncached, so each row that is needed is copied once, whole and in order. A processor's own
/// code then works on the copies, where a wide load or store can do no harm.
class RgbSampler : public RowSampler {
 public:
  void start_frame() final { held_ = {-1, -1}; }
  void sample(const Frame& frame, Neighbours row, uint8_t* out) final;

 protected:
  /// Columns come in multiples of this, and as many pixels may be read or written past either end.
  static constexpr size_t kBlock = 16;

  struct Column {
    uint32_t offset;   // of its left pixel in a copy
    uint32_t weights;  // of that pixel and the next, as lanes
  };
  /// With a weight of 0, the two are the same row.
  struct Rows {
    const uint8_t *top, *bottom;
    uint32_t weight;
  };

  explicit RgbSampler(const Sampling& sampling);

  /// From one pixel to the next: 3 or 4 bytes.
  int step() const { return step_; }
  /// Where a byte of RGB output comes from, if its pixels lie `pitch` bytes apart.
  int source_of(int byte, int pitch) const {
    return byte / 3 * pitch + (is_blue_first_ ? 2 - byte % 3 : byte % 3);
  }

  /// As a word, whose last byte the next pixel must cover.
  template <bool kBlueFirst>
  static void copy_pixel(const uint8_t* pixel, uint8_t* rgb) {
    const uint32_t word = kBlueFirst ? __builtin_bswap32(word_at(pixel - 1)) : word_at(pixel);
    std::memcpy(rgb, &word, sizeof word);
  }

  virtual void mix_pixels(Rows rows, std::span<const Column> columns, uint8_t* rgb) const = 0;
  /// For an unscaled row.
  virtual void reorder(const uint8_t* pixels, size_t count, uint8_t* rgb) const = 0;

 private:
  template <bool kBlueFirst>
  void pick(const uint8_t* pixels, uint8_t* rgb) const;
  const uint8_t* copy_of(const Frame& frame, int y);

  int step_;
  bool is_blue_first_, is_unscaled_, is_nearest_;
  size_t count_;
  int begin_, first_, end_;  // in a row's bytes: the copy's start, its first colour, and its end
  std::vector<Column> columns_;
  std::array<std::vector<uint8_t>, 2> copies_;  // of an even row and an odd one
  std::array<int, 2> held_{-1, -1};
  std::vector<uint8_t> rgb_;
};

}  // namespace tpu::vision
