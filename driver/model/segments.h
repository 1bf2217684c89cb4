#pragma once

#include <vector>

#include "tpuinfer/model.h"

namespace tpu {

/// One graph from the first segment's inputs to the last one's outputs. Throws Error.
Graph join_graphs(const std::vector<ModelPtr>& segments);

/// The segment that an operator of the model's graph came from; the model, if it is not joined.
const Model& segment_with(const ModelPtr& model, const Operator& op);

}  // namespace tpu
