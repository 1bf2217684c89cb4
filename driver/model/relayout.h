#pragma once

#include <span>

#include "tpuinfer/outputs.h"

namespace tpu {

/// Inverts the top bit of each element, if `width` is not 0.
void flip_signs(std::span<uint8_t> bytes, uint32_t width);

/// From what the chip sent to a row-major tensor.
void from_wire(const Layout& layout, ByteView wire, std::span<uint8_t> tensor);

/// The reverse. Padding is left as it was.
void to_wire(const Layout& layout, ByteView tensor, std::span<uint8_t> wire);

}  // namespace tpu
