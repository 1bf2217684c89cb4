#pragma once

#include "tpuinfer/graph.h"

namespace tpu {

/// Throws Error unless the type is known and the shape is within the limits.
void check_tensor(const Tensor& tensor);

/// Throws Error unless the graph, whose indices are in range, keeps the promises of graph.h.
void check_graph(const Graph& graph);

}  // namespace tpu
