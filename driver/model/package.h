// What an Edge TPU operator holds, checked and resolved: no name or offset is left to look up.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tpuinfer/graph.h"
#include "tpuinfer/outputs.h"

namespace tpu {

/// The version of Google's runtime whose packages are the newest that we read, and those we write.
inline constexpr int kNewestRuntime = 14;
/// What a package calls the Coral's chip.
inline constexpr const char* kChipName = "beagle";

/// A tensor as the chip takes or gives it.
struct Layer {
  std::string name;
  uint32_t element_size = 1;
  uint32_t bytes = 0;         // of the tensor
  uint32_t padded_bytes = 0;  // of the buffer that hints refer to
  Layout layout;              // an input's is one straight run
};

/// One step of a run, in the order that the wire must follow.
struct Hint {
  enum class Kind {
    kInstructions,
    kParameters,
    kInput,
    kScratchToChip,
    kOutput,
    kScratchFromChip,
    kFence,
    kInterrupt,
  };

  Kind kind = Kind::kFence;
  uint32_t index = 0;   // of the layer, or the interrupt's number
  uint32_t offset = 0;  // into the layer's buffer or the scratch buffer
  uint32_t size = 0;
  ByteView data;  // instructions and parameters, in the model's file

  bool writes() const { return kind <= Kind::kScratchToChip; }
  bool reads() const { return kind == Kind::kOutput || kind == Kind::kScratchFromChip; }
};

struct Executable {
  std::vector<Hint> hints;
  std::vector<Layer> inputs, outputs;  // in the order of the operator's tensors
  uint32_t scratch_bytes = 0;
};

struct Package {
  ByteView bytes;
  Executable inference;
  /// Loads parameters into the chip's memory, where they stay while `token` is the current one.
  std::optional<Executable> caching;
  uint64_t token = 0;

  size_t cached_bytes() const;
};

class CopyBudget;

/// Where the serialised executables lie in a package. Throws Error.
std::vector<ByteView> find_executables(ByteView bytes);

/// Keeps views into `bytes`. Throws Error.
Package read_package(ByteView bytes, CopyBudget& budget);

/// Throws Error unless the operator's tensors are what its package takes and gives.
void check_layers(const Graph& graph, const Operator& op);

}  // namespace tpu
