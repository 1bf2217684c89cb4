#pragma once

#include <cstdint>
#include <vector>

#include "plugins/vision/frame/layout.h"

namespace tpu::vision {

template <class Level>
struct GreyPicture {
  GreyPicture(int columns, int rows) : width(columns), height(rows), pixels(columns * rows) {}

  const Level* at(int x, int y) const { return pixels.data() + y * width + x; }

  int width, height;
  std::vector<Level> pixels;
};

/// A frame's brightness at three small sizes. It costs no more for a frame of a high resolution.
class Thumbnail {
 public:
  explicit Thumbnail(const FrameFormat& format);

  void sample(const Frame& frame);

  GreyPicture<int16_t> full;  // from 0 to 255 like the others, but read as Pairs
  GreyPicture<uint8_t> half, quarter;

 private:
  std::vector<int> columns_, rows_;  // of the frame: two for each of `full`'s
  bool takes_runs_ = false;          // each sample is the mean of a few neighbours
};

}  // namespace tpu::vision
