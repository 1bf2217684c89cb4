#pragma once

#include <array>
#include <memory>
#include <span>

#include "plugins/vision/frame/frame.h"
#include "plugins/vision/frame/placement.h"
#include "tpuinfer/tensor.h"

namespace tpu::vision {

/// The picture that a model wants. A channel's value p, from 0 to 255, is stored as
/// p * gain + bias: rounded and clamped for the integer types.
struct TensorFormat {
  int width = 0, height = 0;
  int channels = 3;                  // 3 is RGB, 1 is luma
  bool planar = false;               // channels first, in place of last
  DataType type = DataType::kUint8;  // uint8, int8, int16, int32 or float32
  bool flipped = false;              // see Session::input_is_flipped
  std::array<float, 3> gain{1, 1, 1};
  std::array<float, 3> bias{0, 0, 0};
  uint8_t border = 114;     // the grey of a letterbox's bars, as p
  bool bars_after = false;  // they are on the right or below, and not on both sides
  bool bgr = false;         // blue is stored first
  bool smooth = false;      // a frame of twice the size or more gets four samples to a pixel
  bool nearest = false;     // a frame that shrinks is not mixed, but gives its nearest pixels
};

enum class CodePath { kBest, kPortable };

/// Samples a frame bilinearly, converts its colour and quantises it, in one pass, from tables
/// that are made once. Throws Error for sizes or types that it cannot serve.
class Scaler {
 public:
  /// kAuto stretches.
  Scaler(const FrameFormat& frame, const TensorFormat& tensor, Fit fit,
         CodePath path = CodePath::kBest);
  Scaler(Scaler&&) noexcept;
  Scaler& operator=(Scaler&&) noexcept;
  ~Scaler();

  /// Writes every byte of the tensor, and allocates nothing.
  void scale(const Frame& frame, std::span<uint8_t> tensor);
  Placement placement() const;

 private:
  struct Plan;
  std::unique_ptr<Plan> plan_;
};

}  // namespace tpu::vision
