#pragma once

namespace tpu::vision {

enum class Fit { kAuto, kStretch, kLetterbox, kCrop };

/// Turns fractions of the model's input into fractions of the frame.
struct Placement {
  float scale_x = 1, scale_y = 1;
  float offset_x = 0, offset_y = 0;

  float frame_x(float tensor_x) const { return tensor_x * scale_x + offset_x; }
  float frame_y(float tensor_y) const { return tensor_y * scale_y + offset_y; }
};

}  // namespace tpu::vision
