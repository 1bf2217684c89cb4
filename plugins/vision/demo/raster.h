#pragma once

#include <span>
#include <vector>

#include "plugins/vision/demo/color.h"
#include "plugins/vision/frame/frame.h"
#include "plugins/vision/result.h"

namespace tpu::vision::demo {

/// In pixels, from the top left corner of the picture.
struct Spot {
  float x = 0, y = 0;
};

/// What the polygons of one object have covered.
struct Footprint {
  uint8_t tag = 0;  // from 1; its pixels carry it until something hides them
  int pixels = 0;
  Box bounds{1e9F, 1e9F, 0, 0};  // in pixels
};

/// The picture while it is drawn. A pixel is a Color, with its object's tag in the top byte.
class Raster {
 public:
  Raster(int width, int height);

  int width() const { return width_; }
  int height() const { return height_; }
  Color* row(int y) { return &pixels_[static_cast<size_t>(y) * width_]; }

  /// A convex polygon with smooth edges. `opacity` is out of kWhole.
  void fill(std::span<const Spot> corners, Color color, uint32_t opacity, Footprint& footprint);
  /// How many of its pixels have not been painted over.
  int count_showing(const Footprint& footprint) const;
  /// The frame has this size, and any format.
  void copy_to(const Frame& frame) const;

 private:
  /// Where a polygon crosses one of the lines that sample a row.
  struct Crossing {
    float left, right;
  };

  void trace_edge(Spot from, Spot to);
  void fill_row(int y, Color color, uint32_t opacity, Footprint& footprint);

  int width_, height_;
  std::vector<Color> pixels_;
  std::vector<Crossing> crossings_;
};

}  // namespace tpu::vision::demo
