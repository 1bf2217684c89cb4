// A layer's weights and biases, as Google's compiler lays them out in a package's parameters.
//
// Output channels are cut into blocks, and a block is rows of four bytes for each of its channels:
// the bias, then the weights of four input channels at a time. With a scale for each channel, the
// bias has a row of float multipliers before it, and one of zero points after it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tpuinfer/graph.h"

namespace tpu::graft {

/// Whether it is a convolution or a fully connected layer, with constant weights.
bool has_weights(const Graph& graph, const Operator& op);

/// What the compiler chooses for each layer.
struct Arrangement {
  size_t group = 0;         // output channels are padded to a multiple of 4 after every so many
  bool taps_first = false;  // whether the rows of one place in the kernel stay together
};

/// Of an operator that has weights. None if they are not 8-bit, with 32-bit biases.
std::vector<Arrangement> possible_arrangements(const Graph& graph, const Operator& op);

class LayerBytes {
 public:
  /// The arrangement is one of the operator's possible ones.
  LayerBytes(const Graph& graph, const Operator& op, const Arrangement& arrangement);

  /// Where they occur; it stops at the second place.
  std::vector<ByteView> find_in(ByteView parameters) const;
  /// These two take a place that find_in() gave, for the same layer of any model.
  bool matches(ByteView place) const;
  void write(std::span<uint8_t> place) const;

 private:
  /// A block's unused channels hold whatever the compiler left there.
  static constexpr int16_t kAny = -1;

  std::vector<int16_t> bytes_;
};

}  // namespace tpu::graft
