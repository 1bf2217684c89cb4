#include "plugins/vision/frame/staged_rows.h"

#include <algorithm>

namespace tpu::vision {

StagedRows::StagedRows(const Sampling& sampling, size_t least_pitch) : pitch_(least_pitch) {
  const Layout& layout = layout_of(sampling.format.pixels);
  const int first = sampling.columns.front().first, last = sampling.columns.back().second();
  size_t slots = 1;
  for (size_t c = 0; c < sampling.channel_count(); ++c) {
    const Channel& channel = layout.channels[c];
    Span& span = spans_[channel.plane];
    if (span.slot == 0) span.slot = slots++;
    // A copy that starts on a word of the source is faster.
    span.begin = std::min(span.begin, (channel.offset + channel.column(first)) & ~3);
    span.end = std::max(span.end, channel.offset + channel.column(last) + 1);
    span.shift_y = channel.shift_y;
    pitch_ = std::max<size_t>(pitch_, span.end - span.begin);
  }
  pitch_ = (pitch_ + kAlignment - 1) / kAlignment * kAlignment;
  bytes_.resize(slots * pitch_ + kPadding);
}

void mix_bytes(const uint8_t* top, const uint8_t* bottom, uint32_t weight, size_t size,
               uint8_t* out) {
  for (size_t i = 0; i < size; ++i) {
    out[i] = (top[i] * (kFullWeight - weight) + bottom[i] * weight + 128) >> 8;
  }
}

}  // namespace tpu::vision
