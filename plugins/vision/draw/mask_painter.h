#pragma once

#include <vector>

#include "plugins/vision/draw/palette.h"
#include "plugins/vision/result.h"

namespace tpu::vision {

/// Draws a segmentation as an outline round each class, with sparse dots inside. It looks at the
/// mask on a grid of the frame, so its cost does not follow the mask's size.
class MaskPainter {
 public:
  /// `cell` is the grid's pitch in pixels, and the outline's thickness.
  MaskPainter(const FrameFormat& format, int cell);

  void draw(const Canvas& canvas, const Result& result, const Palette& palette);

 private:
  void read_row(const Mask& mask, int row, std::vector<int16_t>& classes) const;

  FrameFormat format_;
  int cell_;
  std::vector<int> mask_columns_;             // for each column of the grid; -1 outside the mask
  std::array<std::vector<int16_t>, 3> rows_;  // above, here and below, each with a cell of margin
  std::array<int16_t, 256> shown_{};          // a class's own number if it is drawn
};

}  // namespace tpu::vision
