// What of the ground a detector can search from where the camera is.
#pragma once

#include <array>
#include <optional>

#include "plugins/vision/ground/ground_view.h"
#include "plugins/vision/regions/cells.h"

namespace tpu::vision {

inline constexpr double kPersonMetres = 1.7, kCarMetres = 4.5;

/// Whether a person at that place is large enough to be found, by a detector that sees the frame
/// `width` pixels wide.
bool could_find_person(const GroundView& view, const Location& where, double width);

struct Prospect {
  /// Those that show only sky, or ground that is too far away for anything to be found.
  Cells skipped;
  /// The length of the ground, along the aircraft's path, on which a person is large enough to be
  /// found. Nothing if there is no such ground in view, or the height is not known.
  std::optional<double> passage_metres;
  /// The height from which a person is 30 pixels tall, on the nearest ground in view. It is
  /// 0 if there is none.
  double useful_height = 0;
};

class Lookout {
 public:
  /// The view's height is 0 if it is not known. The detector sees the frame `width` pixels wide,
  /// and the largest thing that it looks for is `largest_metres` long.
  Prospect prospect(const GroundView& view, int width, double largest_metres);

 private:
  static constexpr int kCorners = Cells::kSide + 1;

  void trace_rays(const GroundView& view);

  Lens lens_;
  double aspect_ = 0;
  std::array<std::optional<Direction>, size_t{kCorners} * kCorners> rays_;  // of the cells' corners
};

}  // namespace tpu::vision
