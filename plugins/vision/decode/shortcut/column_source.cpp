#include "plugins/vision/decode/shortcut/column_source.h"

#include <algorithm>

#include "plugins/vision/decode/values.h"

namespace tpu::vision {
namespace {

bool is_vector(const Graph& graph, int tensor) {
  return squeezed(graph.tensors[tensor].shape).size() <= 1;
}

std::optional<ColumnSource> before_slice(const Graph& graph, const Operator& op, size_t first) {
  const int data = op.inputs[0];
  if (!is_vector(graph, data) || op.inputs[1] == kNoTensor) return std::nullopt;
  const Tensor& starts = graph.tensors[op.inputs[1]];
  if (starts.type != DataType::kInt32) return std::nullopt;
  const std::span<const int32_t> begin = elements_of<int32_t>(starts.data);
  const Shape& shape = graph.tensors[data].shape;
  const auto axis =
      static_cast<size_t>(std::max_element(shape.begin(), shape.end()) - shape.begin());
  if (axis < begin.size() && !(op.options.begin_mask >> axis & 1))
    first += std::max(begin[axis] < 0 ? begin[axis] + shape[axis] : begin[axis], 0);
  return ColumnSource{data, first};
}

std::optional<ColumnSource> before_split(const Graph& graph, const Operator& op, ColumnSource at) {
  const int data = op.inputs[op.code == OpCode::kSplit ? 1 : 0];
  if (!is_vector(graph, data)) return std::nullopt;
  for (size_t i = 0; op.outputs[i] != at.input; ++i)
    at.first += graph.tensors[op.outputs[i]].elements();
  return ColumnSource{data, at.first};
}

/// Nothing if the columns come from more than one of the parts.
std::optional<ColumnSource> before_joining(const Graph& graph, const Operator& op, ColumnSource at,
                                           size_t count) {
  if (!is_vector(graph, at.input)) return std::nullopt;
  for (const int part : op.inputs) {
    const size_t width = graph.tensors[part].elements();
    if (at.first + count <= width) return ColumnSource{part, at.first};
    if (at.first < width) break;
    at.first -= width;
  }
  return std::nullopt;
}

/// The same columns, one operator further back.
std::optional<ColumnSource> step_back(const Graph& graph, const Operator& op, ColumnSource at,
                                      size_t count) {
  switch (op.code) {
    case OpCode::kTranspose:
      if (!is_vector(graph, at.input)) return std::nullopt;
      [[fallthrough]];
    case OpCode::kReshape:
    case OpCode::kQuantize:
    case OpCode::kDequantize:
    case OpCode::kLogistic:
      return ColumnSource{op.inputs[0], at.first};
    case OpCode::kStridedSlice:
      return before_slice(graph, op, at.first);
    case OpCode::kSplit:
    case OpCode::kSplitV:
      return before_split(graph, op, at);
    case OpCode::kConcatenation:
      return before_joining(graph, op, at, count);
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<ColumnSource> source_of_columns(const Graph& narrow, size_t first, size_t count) {
  ColumnSource at{narrow.outputs[0], first};
  while (const Operator* op = narrow.producer(at.input)) {
    const std::optional<ColumnSource> earlier = step_back(narrow, *op, at, count);
    if (!earlier) return std::nullopt;
    at = *earlier;
  }
  if (at.first + count > narrow.tensors[at.input].elements()) return std::nullopt;
  return at;
}

}  // namespace tpu::vision
