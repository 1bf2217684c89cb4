// The promises of tensor.h and graph.h. Each check throws Error if one is broken.
#pragma once

#include "tpuinfer/graph.h"

namespace tpu {

/// The type is known, and the shape is within the limits.
void check_tensor(const Tensor& tensor);

/// Of a tensor that has passed check_tensor: its quantisation is possible, and a constant has all
/// its bytes.
void check_values(const Tensor& tensor);

/// Whether a checked tensor's data, if it has any, is aligned for its type.
bool is_aligned(const Tensor& tensor);

/// Each is one of the graph's tensors. With kNoTensor for `lowest`, it may be that too.
void check_indices(const Graph& graph, const std::vector<int>& indices, int lowest);

/// Of a graph whose indices are in range: each tensor has one source, ahead of its readers.
void check_graph(const Graph& graph);

}  // namespace tpu
