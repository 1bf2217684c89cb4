#pragma once

#include <algorithm>
#include <cstdint>

#include "driver/cpu/node.h"

namespace tpu::cpu {

/// How a kernel slides along one axis of an image. Every position it reaches fits an int32_t.
struct Slide {
  /// Where tap 0 of an output lies; negative in the padding.
  int32_t origin(int32_t output) const { return output * stride - before; }
  bool inside(int32_t position) const { return position >= 0 && position < in; }
  /// The padding that the last output reaches.
  int32_t after() const { return std::max(0, end() - in); }
  /// The inputs that lie beyond the last output's reach.
  int32_t unreached() const { return std::max(0, in - end()); }
  int32_t end() const { return origin(out - 1) + (taps - 1) * dilation + 1; }

  int32_t in = 1, out = 1, taps = 1, stride = 1, dilation = 1, before = 0;
};

struct Window {
  size_t taps() const { return static_cast<size_t>(y.taps) * x.taps; }

  size_t batches = 1;
  Slide y, x;
};

/// The window that the node's options give over an NHWC image. `result` must be what it yields.
Window plan_window(const Node& node, const Operand& image, const Operand& result, int32_t height,
                   int32_t width);

}  // namespace tpu::cpu
