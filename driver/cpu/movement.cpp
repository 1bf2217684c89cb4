// Operators whose output is a strided view of their input.
#include <algorithm>

#include "driver/cpu/copy.h"
#include "driver/cpu/kernels.h"

namespace tpu::cpu {
namespace {

/// `start` is the input's first element to be read.
Step copy_view(const Node& node, const Axes& axes, size_t start = 0) {
  node.expect_same_encoding(node.output(), node.input());
  const size_t size = element_size(node.input().type);
  return [copy = Copy(axes, size), from = node.input().read() + start * size,
          to = node.output().write()] { copy(from, to); };
}

/// The indices that a slice takes along one axis.
struct Range {
  int64_t first = 0, count = 0, step = 1;
};

Step copy_ranges(const Node& node, const std::vector<Range>& ranges) {
  std::vector<ptrdiff_t> strides = strides_of(node.input().shape);
  Shape shape;
  size_t start = 0;
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    start += ranges[axis].first * strides[axis];
    strides[axis] *= ranges[axis].count > 1 ? ranges[axis].step : 0;
    shape.push_back(static_cast<int32_t>(ranges[axis].count));
  }
  return copy_view(node, gathering(shape, strides), start);
}

/// As Python slices: negative bounds count from the end, and bounds beyond the ends are clipped.
Range strided_range(int64_t extent, const int64_t* begin, const int64_t* end, int64_t step) {
  const int64_t lowest = step > 0 ? 0 : -1, highest = lowest + extent;
  const auto bound = [&](const int64_t* given, bool high) {
    if (!given) return high ? highest : lowest;
    return std::clamp(*given < 0 ? *given + extent : *given, lowest, highest);
  };
  const int64_t first = bound(begin, step < 0), last = bound(end, step > 0);
  const int64_t span = step > 0 ? last - first : first - last;
  return {first, std::max<int64_t>(0, (span + std::abs(step) - 1) / std::abs(step)), step};
}

}  // namespace

Step prepare_transpose(const Node& node) {
  const Operand& input = node.input();
  const std::vector<ptrdiff_t> own = strides_of(input.shape);
  std::vector<ptrdiff_t> strides;
  std::vector<bool> taken(input.rank());
  Shape shape;
  for (const int64_t value : node.integers(1, input.rank())) {
    const size_t axis = node.axis(value, input);
    if (taken[axis]) node.invalid(node.input(1), "names axis ", axis, " twice");
    taken[axis] = true;
    shape.push_back(input.shape[axis]);
    strides.push_back(own[axis]);
  }
  node.expect_shape(node.output(), shape);
  return copy_view(node, gathering(shape, strides));
}

Step prepare_slice(const Node& node) {
  const Operand& input = node.input();
  const Extents begin = node.integers(1, input.rank());
  Extents sizes = node.integers(2, input.rank());
  std::vector<Range> ranges;
  for (size_t axis = 0; axis < input.rank(); ++axis) {
    if (sizes[axis] == -1) sizes[axis] = input.shape[axis] - begin[axis];
    if (begin[axis] < 0 || sizes[axis] < 0 || begin[axis] + sizes[axis] > input.shape[axis])
      node.invalid(input, "has no ", sizes[axis], " entries from ", begin[axis], " along axis ",
                   axis);
    ranges.push_back({begin[axis], sizes[axis]});
  }
  node.expect_shape(node.output(), sizes);
  return copy_ranges(node, ranges);
}

Step prepare_strided_slice(const Node& node) {
  const Operand& input = node.input();
  const OperatorOptions& options = node.options();
  const Extents begin = node.integers(1), steps = node.integers(3, begin.size());
  Extents end = node.integers(2, begin.size()), shape;
  if (begin.size() > 2 * limits::kRank) node.invalid(node.input(1), "has too many entries");
  std::vector<Range> ranges;
  const auto take_whole_axes = [&](size_t leaving) {
    while (ranges.size() + leaving < input.rank()) {
      shape.push_back(input.shape[ranges.size()]);
      ranges.push_back({0, shape.back()});
    }
  };
  for (size_t i = 0; i < begin.size(); ++i) {
    const auto flagged = [i](int32_t mask) { return (mask >> i & 1) != 0; };
    if (flagged(options.ellipsis_mask)) {
      size_t later = 0;
      for (size_t k = i + 1; k < begin.size(); ++k) later += ~options.new_axis_mask >> k & 1;
      take_whole_axes(later);
    } else if (flagged(options.new_axis_mask)) {
      shape.push_back(1);
    } else {
      const int64_t extent = input.shape[node.axis(ranges.size(), input)];
      if (steps[i] == 0) node.invalid(node.input(3), "holds a stride of 0");
      const int64_t* from = flagged(options.begin_mask) ? nullptr : &begin[i];
      if (flagged(options.shrink_axis_mask)) {
        if (from && (*from < -extent || *from >= extent))
          node.invalid(input, "has no index ", *from);
        ranges.push_back({strided_range(extent, from, nullptr, 1).first, 1});
        continue;
      }
      if (options.end_is_offset) end[i] += strided_range(extent, from, nullptr, steps[i]).first;
      ranges.push_back(
          strided_range(extent, from, flagged(options.end_mask) ? nullptr : &end[i], steps[i]));
      shape.push_back(ranges.back().count);
    }
  }
  take_whole_axes(0);
  node.expect_shape(node.output(), shape);
  return copy_ranges(node, ranges);
}

Step prepare_tile(const Node& node) {
  const Operand& input = node.input();
  const Extents copies = node.integers(1, input.rank());
  Extents shape;
  for (size_t axis = 0; axis < input.rank(); ++axis)
    shape.push_back(copies[axis] * input.shape[axis]);
  node.expect_shape(node.output(), shape);
  const std::vector<ptrdiff_t> own = strides_of(input.shape);
  Shape doubled;
  std::vector<ptrdiff_t> strides;
  for (size_t axis = 0; axis < input.rank(); ++axis) {
    doubled.insert(doubled.end(), {static_cast<int32_t>(copies[axis]), input.shape[axis]});
    strides.insert(strides.end(), {0, own[axis]});
  }
  return copy_view(node, gathering(doubled, strides));
}

Step prepare_depth_and_space(const Node& node) {
  const bool to_space = node.code() == OpCode::kDepthToSpace;
  const Operand& deep = to_space ? node.input() : node.output();
  const Operand& wide = to_space ? node.output() : node.input();
  node.expect_rank(deep, 4, 4);
  const int32_t block = node.options().block_size;
  const Shape& d = deep.shape;
  if (block < 1 || d[3] % (int64_t{block} * block) != 0)
    node.invalid(deep, "has channels that do not make blocks of ", block, "x", block);
  const int32_t channels = d[3] / block / block;
  node.expect_shape(wide, Shape{d[0], d[1] * block, d[2] * block, channels});
  const std::vector<ptrdiff_t> s = strides_of({d[0], d[1], d[2], block, block, channels});
  const Axes axes =
      gathering({d[0], d[1], block, d[2], block, channels}, {s[0], s[1], s[3], s[2], s[4], s[5]});
  return copy_view(node, to_space ? axes : reversed(axes));
}

}  // namespace tpu::cpu
