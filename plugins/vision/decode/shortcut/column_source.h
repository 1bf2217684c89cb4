#pragma once

#include <optional>

#include "tpuinfer/graph.h"

namespace tpu::vision {

/// Columns of a narrow graph's input.
struct ColumnSource {
  int input;
  size_t first;
};

/// Where a run of the output's columns comes from, if each rises with one column of one input and
/// depends on nothing else, as a score does with its logit. `narrow` is a NarrowGraph's.
std::optional<ColumnSource> source_of_columns(const Graph& narrow, size_t first, size_t count);

}  // namespace tpu::vision
