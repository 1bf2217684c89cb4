// Which of a model's outputs could be a YOLO head, by their shapes.
#pragma once

#include <optional>

#include "plugins/vision/frame/scaler.h"
#include "tpuinfer/graph.h"

namespace tpu::vision {

inline constexpr int kBoxColumns = 4;

/// A tensor as a row for each anchor and a column for each channel, whichever way it is stored.
struct Table {
  int tensor = kNoTensor;
  int rows = 0, columns = 0;
  bool rows_first = false;

  size_t at(size_t row, size_t column) const {
    return rows_first ? row * columns + column : column * rows + row;
  }
};

struct YoloOutputs {
  Table boxes, scores;   // usually the same table
  int mask_columns = 0;  // as many as the prototypes that a mask export gives beside its table
};

/// One table with more than boxes in it, or one of boxes and one of scores. Otherwise nothing.
std::optional<YoloOutputs> find_yolo_outputs(const Graph& graph, const TensorFormat& picture);

}  // namespace tpu::vision
