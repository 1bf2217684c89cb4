#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plugins/vision/decode/byte_search.h"
#include "plugins/vision/decode/shortcut/anchor_view.h"
#include "tpuinfer/graph.h"
#include "tpuinfer/outputs.h"

namespace tpu::vision {

/// Whether a tensor is an 8-bit output of an Edge TPU operator.
bool is_chip_bytes(const Graph& graph, int tensor);

/// Reads such a tensor anchor by anchor, where it lies in the chip's tiles.
class ChipTable {
 public:
  ChipTable(const Graph& graph, int tensor, AnchorView view);

  /// Takes the bytes of an inference. False if they are not to be had, or if the tiles cut through
  /// the lines that this reads whole.
  bool bind(Outputs& outputs);
  /// The anchors with a level of at least `limit` among `count` columns. See sign_flip for levels.
  /// If any of those are `wanted`, counting from the first, most of the others are not searched.
  const std::vector<int>& search(size_t first_column, size_t count, uint8_t limit,
                                 std::span<const int> wanted);
  /// Copies an anchor's columns, as the tensor holds them.
  void gather(size_t anchor, uint8_t* columns) const;
  /// The tensor's byte for a level.
  uint8_t stored(uint8_t level) const { return level ^ sign_flip_; }

 private:
  /// A line is an anchor's inner values or, if it has only one, a column's value for every anchor.
  size_t line_length() const { return view_.inner > 1 ? view_.inner : view_.anchors; }
  void find_lines(const Layout& layout);
  void look_at(size_t column, size_t end, uint8_t limit);

  int tensor_;
  AnchorView view_;
  uint8_t sign_flip_, wire_flip_ = 0;
  const Layout* layout_ = nullptr;
  std::vector<uint32_t> lines_;  // where each starts on the wire; empty if one is cut
  const uint8_t* wire_ = nullptr;
  RowSearch search_;
};

}  // namespace tpu::vision
