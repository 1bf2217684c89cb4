#pragma once

#include "tpuinfer/tensor.h"

namespace tpu::vision {

/// The position of the first byte that, XORed with `flip`, is at least `limit`; the size if there
/// is none. Nearly every score of a detector is low, so this loop is most of decoding.
size_t first_at_least(ByteView bytes, uint8_t flip, uint8_t limit);

}  // namespace tpu::vision
