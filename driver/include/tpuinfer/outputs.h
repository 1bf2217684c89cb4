#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tpuinfer/tensor.h"

namespace tpu {

/// Where a tensor's bytes lie in what the chip sent: tiles, with padding between pixels.
struct Layout {
  /// `count` pieces of `length` bytes, which lie `stride` apart from `source` on, and follow each
  /// other in the row-major tensor from `target` on.
  struct Run {
    uint32_t source = 0, target = 0, length = 0, count = 1, stride = 0;
  };
  std::vector<Run> runs;  // all within bounds
  /// If not 0: the elements are this wide, and the top bit of each is inverted on the wire.
  uint32_t flipped_width = 0;
};

/// A chip's output as it came off the wire.
struct RawOutput {
  ByteView bytes;                  // these last as long as the slot that gave them
  const Layout* layout = nullptr;  // the same for every inference; it lasts as long as the session
};

/// The tensors of one finished inference, by their index in the graph: all that a decoder needs of
/// a Slot. One thread uses it at a time.
class Outputs {
 public:
  virtual ~Outputs() = default;

  /// A graph output or an Edge TPU operator's output: row-major, and aligned for its type.
  /// Re-layout and the host's operators run when first needed. Throws Error for other tensors.
  virtual ByteView tensor(int index) = 0;
  /// An Edge TPU operator's output, at no cost; nothing for any other tensor.
  virtual std::optional<RawOutput> raw(int index) = 0;
};

}  // namespace tpu
