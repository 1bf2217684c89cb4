#pragma once

#include "plugins/vision/frame/frame.h"

namespace tpu::vision {

/// A rectangle of a frame, in pixels.
struct Region {
  int x = 0, y = 0, width = 0, height = 0;

  bool operator==(const Region&) const = default;
};

/// The nearest region of that size that lies in the frame and starts on a chroma sample.
Region placed_in(const FrameFormat& format, Region region);

/// The same, but up to three pixels further left if that starts its rows on a word, which a Zero
/// copies three times as fast. Tiles that touch still do, and one at the right edge stays there.
Region placed_as_tile(const FrameFormat& format, Region region);

/// The pixels of a region from placed_in(), as a frame for a Scaler of that size. None are copied.
Frame crop(const Frame& frame, const Region& region);

FrameFormat resized(FrameFormat format, const Region& region);

}  // namespace tpu::vision
