#pragma once

#include "driver/cpu/walk.h"

namespace tpu::cpu {

/// A planned copy between two strided views, which must not overlap.
class Copy {
 public:
  /// An axis's first stride is the source's and its second the destination's, in elements.
  Copy(Axes axes, size_t element_bytes);

  void operator()(const uint8_t* from, uint8_t* to) const;

 private:
  using Kernel = void (*)(const Copy&, const uint8_t* from, uint8_t* to);

  /// With 0 for kUnit the size is unit_.
  template <size_t kUnit>
  static void copy_units(const Copy& copy, const uint8_t* from, uint8_t* to);
  static void fill_bytes(const Copy& copy, const uint8_t* from, uint8_t* to);
  static void transpose_bytes(const Copy& copy, const uint8_t* from, uint8_t* to);
  Kernel choose_kernel();

  // Strides are in bytes here. The kernel covers `inner_`, and `across_` if it transposes.
  Axes outer_;
  Axis inner_, across_;
  size_t unit_;  // bytes that are contiguous on both sides
  Kernel kernel_;
};

/// The axes that take a view with `strides` to a dense tensor of `shape`.
Axes gathering(const Shape& shape, const std::vector<ptrdiff_t>& strides);
/// The same copy in the other direction.
Axes reversed(Axes axes);

}  // namespace tpu::cpu
