#include "driver/cpu/walk.h"

#include <algorithm>

namespace tpu::cpu {

Axes merged(const Axes& axes) {
  Axes result;
  for (const Axis& axis : axes) {
    if (axis.extent == 1) continue;
    bool continues = !result.empty();
    for (size_t k = 0; continues && k < axis.strides.size(); ++k)
      continues = result.back().strides[k] == axis.strides[k] * static_cast<ptrdiff_t>(axis.extent);
    if (continues)
      result.back() = {result.back().extent * axis.extent, axis.strides};
    else
      result.push_back(axis);
  }
  return result;
}

Axis take_innermost(Axes& axes) {
  if (axes.empty()) return {1, {1, 1, 1}};
  const Axis innermost = axes.back();
  axes.pop_back();
  return innermost;
}

std::vector<ptrdiff_t> strides_of(const Shape& shape) {
  std::vector<ptrdiff_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

Axes broadcast(const Node& node, const std::vector<const Operand*>& operands, size_t ignored) {
  size_t rank = 0;
  for (const Operand* operand : operands) rank = std::max(rank, operand->rank());
  Axes axes(rank - ignored);
  for (size_t k = 0; k < operands.size(); ++k) {
    const Shape& shape = operands[k]->shape;
    const std::vector<ptrdiff_t> strides = strides_of(shape);
    for (size_t own = 0; own + ignored < shape.size(); ++own) {
      Axis& axis = axes[own + rank - shape.size()];
      const size_t extent = shape[own];
      if (extent == 1) continue;
      if (axis.extent != 1 && axis.extent != extent)
        node.invalid(*operands[k], "does not broadcast with ", describe(*operands[0]));
      axis.extent = extent;
      axis.strides[k] = strides[own];
    }
  }
  const Operand& output = node.output();
  node.expect_rank(output, rank, rank);
  Shape shape = output.shape;
  for (size_t axis = 0; axis < axes.size(); ++axis) shape[axis] = axes[axis].extent;
  node.expect_shape(output, shape);
  return merged(axes);
}

}  // namespace tpu::cpu
