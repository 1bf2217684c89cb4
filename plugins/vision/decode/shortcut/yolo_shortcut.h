#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plugins/vision/decode/shortcut/anchor_batch.h"
#include "plugins/vision/decode/shortcut/column_source.h"
#include "plugins/vision/decode/yolo/head.h"

namespace tpu::vision {

/// Finds the promising anchors of a compiled YOLO model in the chip's own bytes, and runs the
/// host's operators on those alone. Their rows equal the whole graph's, with reference kernels.
class YoloShortcut {
 public:
  /// Nothing if the operators after the chip are not a head that treats each anchor alone.
  static std::optional<YoloShortcut> plan(const Graph& graph, const YoloHead& head);

  /// The output's rows, one after another and in order, for the anchors that have a score of at
  /// least `gate` in the head's gate columns. Nothing if the chip's bytes cannot be read in place.
  /// If those are the classes' columns and some `classes` are named, the others need not count.
  std::optional<ByteView> rows_from(Outputs& outputs, float gate, std::span<const int> classes);
  /// The type and the size of one row.
  const Tensor& row() const { return levels_.front().single.host().graph().output(0); }

 private:
  /// The anchors that come from the same outputs of the chip.
  struct Level {
    void aim_at(float gate, size_t output_column);
    void append_rows(std::span<const int> anchors, Bytes& rows);

    AnchorBatch single;
    std::optional<AnchorBatch> many;  // starting an operator costs more than one anchor in it
    std::vector<ChipTable> tables;    // for each chip feed
    size_t scores_table = 0;
    ColumnSource scores;
    std::optional<uint8_t> limit;  // the lowest level that passes the gate, if any does
  };

  std::vector<Level> levels_;
  size_t first_score_ = 0, gate_columns_ = 0;
  std::optional<float> gate_;
  Bytes rows_;
};

}  // namespace tpu::vision
