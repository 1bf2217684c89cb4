#include "tpuinfer/graph.h"

#include <algorithm>

namespace tpu {

const Operator* Graph::producer(int tensor) const {
  for (const Operator& op : operators)
    if (std::ranges::find(op.outputs, tensor) != op.outputs.end()) return &op;
  return nullptr;
}

int Graph::find_tensor(std::string_view name) const {
  const auto found = std::ranges::find(tensors, name, &Tensor::name);
  return found == tensors.end() ? kNoTensor : static_cast<int>(found - tensors.begin());
}

}  // namespace tpu
