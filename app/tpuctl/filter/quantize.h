#pragma once

#include "app/tpuctl/filter/kernel.h"

namespace tpu::ctl {

/// weight = scale * (value - zero_point)
struct QuantizedKernel {
  Bytes values;
  double scale = 1;
  int zero_point = 0;
  /// The root of the sum of the weights' squared errors.
  double error = 0;
};

/// Eight-bit weights that keep the kernel's gain, so that a flat picture does not change its
/// brightness. Throws Error for a kernel that is all zeros, or too strong for 8-bit pictures.
QuantizedKernel quantize(const Kernel& kernel);

}  // namespace tpu::ctl
