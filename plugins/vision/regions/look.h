#pragma once

#include <optional>

#include "plugins/vision/frame/region.h"
#include "plugins/vision/result.h"

namespace tpu::vision {

/// One inference, on one region of a frame.
struct Look {
  Box area = kWholeFrame;         // the region, in fractions of the frame
  Placement placement;            // from the model's input to the region
  bool scheduled = false;         // the frame's other regions may go without
  std::optional<Object> subject;  // with roi-list, what the region was cut out for
  int frame_width = 0;            // of what it was cut from; 0 for a subject or a plain tensor
  Result found;                   // once it has run; positions are fractions of the region
};

}  // namespace tpu::vision
