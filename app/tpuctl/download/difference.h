// How a retrained model's file differs from the one that it was trained from.
//
// A difference is the line "tpuinfer difference 1", the size of its pieces, and those as one zlib
// stream. The pieces follow each other in the retrained file. Each is a length, an offset into the
// original, and that many bytes to add to the original's, modulo 256. With the offset 0xFFFFFFFF
// they stand as they are. Sizes and offsets are 32-bit and little-endian.
#pragma once

#include "tpuinfer/model.h"

namespace tpu::ctl {

/// Whatever the two files share is referred to, wherever it lies in each.
Bytes make_difference(const Model& original, const Model& retrained);
/// The retrained file. Throws Error if the difference is damaged, or of another version.
Bytes apply_difference(ByteView original, ByteView difference);

}  // namespace tpu::ctl
