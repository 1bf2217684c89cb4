// New weights for a compiled model, without the compiler. Every scale and zero point is part of
// the chip's instructions, so a model that keeps them all needs only new parameter bytes.
#pragma once

#include "tpuinfer/model.h"

namespace tpu::graft {

/// A compiled model, and the plain one that it was compiled from.
struct Template {
  const Model& compiled;
  const Model& twin;
};

struct Graft {
  Bytes file;
  uint64_t token = 0;         // follows from the parameters and the instructions
  size_t layers = 0;          // with weights, on the chip
  size_t changed_layers = 0;  // whose weights or biases are not the template's
};

/// The template with the weights of `plain`, and with all that `plain` leaves to the host. Throws
/// Error, naming the layer, if the result would not compute what `plain` does.
Graft make_graft(const Model& plain, const Template& base);

}  // namespace tpu::graft
