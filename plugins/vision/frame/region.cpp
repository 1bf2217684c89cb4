#include "plugins/vision/frame/region.h"

#include <algorithm>

#include "plugins/vision/frame/layout.h"

namespace tpu::vision {

Region placed_in(const FrameFormat& format, Region region) {
  const Channel& chroma = layout_of(format.pixels).channels[1];
  region.width = std::clamp(region.width, 1, format.width);
  region.height = std::clamp(region.height, 1, format.height);
  region.x = std::clamp(region.x, 0, format.width - region.width) & ~chroma.shift_x;
  region.y = std::clamp(region.y, 0, format.height - region.height) & ~chroma.shift_y;
  return region;
}

Region placed_as_tile(const FrameFormat& format, Region region) {
  region = placed_in(format, region);
  if (format.width % 4 == 0 && region.width % 4 == 0) region.x &= ~3;
  return region;
}

Frame crop(const Frame& frame, const Region& region) {
  check_frame(frame, frame.format);
  Frame part{resized(frame.format, region), frame.planes, frame.strides};
  for (const Channel& channel : layout_of(frame.format.pixels).channels) {
    part.planes[channel.plane] =
        channel.row(frame, region.y) + channel.column(region.x) - channel.offset;
  }
  return part;
}

FrameFormat resized(FrameFormat format, const Region& region) {
  format.width = region.width;
  format.height = region.height;
  return format;
}

}  // namespace tpu::vision
