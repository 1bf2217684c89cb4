#pragma once

#include <array>
#include <climits>
#include <cstring>
#include <vector>

#include "plugins/vision/frame/row_sampler.h"

namespace tpu::vision {

/// A copy of what one scaled row needs from each plane. Camera memory may be uncached, so the
/// tuned samplers read it once, in bulk, and then pick their columns from here, where a wide load
/// cannot pass the end of a plane.
class StagedRows {
 public:
  /// Bytes that may be read past any sample.
  static constexpr size_t kPadding = 256;
  /// Each copy starts at a multiple of this from spare(), which is aligned as any allocation.
  static constexpr size_t kAlignment = 32;

  /// The copies lie pitch() bytes apart, after spare(), in the order of the channels.
  explicit StagedRows(const Sampling& sampling, size_t least_pitch = 0);

  size_t pitch() const { return pitch_; }
  /// Room for one more copy.
  uint8_t* spare() { return bytes_.data(); }
  /// Where the first copy starts.
  const uint8_t* begin() const { return bytes_.data() + pitch_; }
  /// The copy of a channel's sample for pixel column `x`.
  const uint8_t* sample(const Channel& channel, int x) const {
    const Span& span = spans_[channel.plane];
    return &bytes_[span.slot * pitch_ + channel.offset + channel.column(x) - span.begin];
  }

  /// The next row is of another frame.
  void forget() {
    for (Span& span : spans_) span.held = nullptr;
  }
  /// Fills the copies, the first plane's last. Where a plane's two rows both count, that is left
  /// to mix(top, bottom, weight, size, copy).
  template <class Mix>
  void load(const Frame& frame, Neighbours row, const Mix& mix) {
    for (int plane = 2; plane >= 0; --plane) {
      Span& span = spans_[plane];
      if (span.slot == 0) continue;
      const Channel source{plane, span.begin, 1, 0, span.shift_y};
      const uint32_t weight = row.weight_at(span.shift_y);
      const uint8_t* top = source.row(frame, row.first);
      const size_t size = span.end - span.begin;
      uint8_t* copy = &bytes_[span.slot * pitch_];
      if (weight != 0) {
        mix(top, source.row(frame, row.second()), weight, size, copy);
      } else if (span.held != top) {
        std::memcpy(copy, top, size);
      }
      span.held = weight == 0 ? top : nullptr;
    }
  }

 private:
  /// The bytes of a plane's row that the columns need.
  struct Span {
    int begin = INT_MAX, end = 0;
    int shift_y = 0;
    size_t slot = 0;                // none for a plane that is not read
    const uint8_t* held = nullptr;  // the row of which it has an unmixed copy
  };

  std::array<Span, 3> spans_;
  size_t pitch_;
  std::vector<uint8_t> bytes_;
};

/// Mixes two rows a byte at a time, for those shorter than a vector.
void mix_bytes(const uint8_t* top, const uint8_t* bottom, uint32_t weight, size_t size,
               uint8_t* out);

}  // namespace tpu::vision
