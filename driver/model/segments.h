#pragma once

#include <vector>

#include "tpuinfer/model.h"

namespace tpu {

/// One graph from the first segment's inputs to the last one's outputs. Throws Error.
Graph join_graphs(const std::vector<ModelPtr>& segments);

}  // namespace tpu
