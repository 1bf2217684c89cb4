#include "tpuinfer/graph.h"

#include <algorithm>

namespace tpu {

const Operator* Graph::producer(int tensor) const {
  for (const Operator& op : operators)
    if (std::ranges::find(op.outputs, tensor) != op.outputs.end()) return &op;
  return nullptr;
}

}  // namespace tpu
