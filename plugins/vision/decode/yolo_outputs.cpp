#include "plugins/vision/decode/yolo_outputs.h"

#include "plugins/vision/decode/origin.h"
#include "plugins/vision/decode/yolo_graph.h"

namespace tpu::vision {
namespace {

/// Of the two ways to read a matrix, the one whose rows fit the input's grid, or else the one
/// with more rows.
std::optional<Table> as_table(const Graph& graph, int tensor, const TensorFormat& picture) {
  const Tensor& description = graph.tensors[tensor];
  Shape shape = description.shape;
  while (shape.size() > 2 && shape.front() == 1) shape.erase(shape.begin());
  if (shape.size() > 2) shape = squeezed(shape);
  if (shape.size() != 2 || description.elements() == 0 || !holds_reals(description))
    return std::nullopt;
  const auto on_grid = [&](int rows) {
    return anchors_per_cell(rows, picture.width, picture.height) != 0;
  };
  const bool rows_first =
      on_grid(shape[0]) != on_grid(shape[1]) ? on_grid(shape[0]) : shape[0] > shape[1];
  return Table{tensor, shape[rows_first ? 0 : 1], shape[rows_first ? 1 : 0], rows_first};
}

/// The prototypes of a mask export are a quarter of the input's size, with channels first or last.
int count_prototypes(const Shape& shape, const TensorFormat& picture) {
  const bool channels_first =
      shape[2] == picture.height / 4 && shape[3] == picture.width / 4 && shape[1] != shape[2];
  return shape[channels_first ? 1 : 3];
}

/// With four classes both tables are as wide as a box, and only the scores' sigmoid tells.
std::optional<YoloOutputs> boxes_and_scores(const Graph& graph, Table first, Table second) {
  const bool scores_come_first =
      first.columns != kBoxColumns ||
      (second.columns == kBoxColumns && origin_of(graph, first.tensor).is(OpCode::kLogistic));
  if (scores_come_first) std::swap(first, second);
  if (first.columns != kBoxColumns || first.rows != second.rows) return std::nullopt;
  return YoloOutputs{first, second};
}

}  // namespace

std::optional<YoloOutputs> find_yolo_outputs(const Graph& graph, const TensorFormat& picture) {
  if (graph.outputs.size() > 2) return std::nullopt;
  std::vector<Table> tables;
  int mask_columns = 0;
  for (const int tensor : graph.outputs) {
    const Shape& shape = graph.tensors[tensor].shape;
    if (const std::optional<Table> table = as_table(graph, tensor, picture)) {
      tables.push_back(*table);
    } else {
      mask_columns = shape.size() == 4 ? count_prototypes(shape, picture) : 0;
      if (mask_columns == 0) return std::nullopt;
    }
  }
  if (tables.size() == 2) return boxes_and_scores(graph, tables[0], tables[1]);
  if (tables.empty() || tables[0].columns - kBoxColumns <= mask_columns) return std::nullopt;
  return YoloOutputs{tables[0], tables[0], mask_columns};
}

}  // namespace tpu::vision
