#include "app/tpuctl/filter/filter_model.h"

#include <algorithm>
#include <cmath>

#include "driver/model/graph_builder.h"
#include "driver/model/tflite_writer.h"
#include "tpuinfer/error.h"

namespace tpu::ctl {
namespace {

constexpr float kPixelScale = 1.0F / 255;
constexpr int kRows = 1, kColumns = 2;

int shrunk(int extent, int stride) { return (extent + stride - 1) / stride; }

int add_picture(GraphBuilder& builder, std::string name, Shape shape) {
  return builder.add_tensor(std::move(name), DataType::kUint8, std::move(shape),
                            per_tensor(kPixelScale, 0));
}

/// The row or column of a picture at `position`.
int add_line(GraphBuilder& builder, int picture, int axis, int position, const std::string& name) {
  Shape begin(4, 0), size = builder.graph().tensors[picture].shape;
  begin[axis] = position;
  size[axis] = 1;
  const int line = add_picture(builder, name, size);
  builder.add_operator(
      OpCode::kSlice,
      {picture, builder.add_constant(name + "/begin", DataType::kInt32, {4}, bytes_of(begin)),
       builder.add_constant(name + "/size", DataType::kInt32, {4}, bytes_of(size))},
      {line});
  return line;
}

/// Repeats a picture's first and last lines along an axis, as far as SAME would pad it.
int repeat_edges(GraphBuilder& builder, int picture, int axis, int kernel_extent, int stride) {
  Shape shape = builder.graph().tensors[picture].shape;
  const int extent = shape[axis];
  const int padding = (shrunk(extent, stride) - 1) * stride + kernel_extent - extent;
  if (padding <= 0) return picture;

  const std::string name = axis == kRows ? "rows" : "columns";
  std::vector<int> parts;
  if (padding > 1) parts.assign(padding / 2, add_line(builder, picture, axis, 0, name + "/first"));
  parts.push_back(picture);
  parts.resize(padding + 1, add_line(builder, picture, axis, extent - 1, name + "/last"));
  shape[axis] += padding;
  const int padded = add_picture(builder, name + "/padded", shape);
  builder.add_operator(OpCode::kConcatenation, parts, {padded}, {.axis = axis});
  return padded;
}

int add_weights(GraphBuilder& builder, const Kernel& kernel, const QuantizedKernel& weights,
                int channels) {
  Bytes for_each_channel;
  for (const uint8_t value : weights.values) {
    for_each_channel.insert(for_each_channel.end(), channels, value);
  }
  return builder.add_constant("kernel", DataType::kUint8,
                              {1, kernel.height, kernel.width, channels}, for_each_channel,
                              per_tensor(static_cast<float>(weights.scale), weights.zero_point));
}

int add_bias(GraphBuilder& builder, const QuantizedKernel& weights, const FilterOptions& options) {
  constexpr double kLargest = 1e9;  // leaves room for the sum of products in 32 bits
  const double bias = std::round(options.offset / weights.scale);
  if (std::abs(bias) > kLargest) {
    fail(ErrorCode::kInvalidArgument, "the kernel's weights are too small to go with --offset");
  }
  const std::vector<int32_t> biases(options.channels, static_cast<int32_t>(bias));
  return builder.add_constant("offset", DataType::kInt32, {options.channels}, bytes_of(biases),
                              per_tensor(kPixelScale * static_cast<float>(weights.scale), 0));
}

}  // namespace

Bytes write_filter_model(const Kernel& kernel, const QuantizedKernel& weights,
                         const FilterOptions& options) {
  const int stride = kernel.stride;
  GraphBuilder builder;
  int picture = builder.add_input("picture", DataType::kUint8,
                                  {1, options.height, options.width, options.channels},
                                  per_tensor(kPixelScale, 0));
  if (options.edges == Edges::kRepeat) {
    picture = repeat_edges(builder, picture, kRows, kernel.height, stride);
    picture = repeat_edges(builder, picture, kColumns, kernel.width, stride);
  }
  const int filtered = add_picture(
      builder, "filtered",
      {1, shrunk(options.height, stride), shrunk(options.width, stride), options.channels});
  builder.add_operator(
      OpCode::kDepthwiseConv2D,
      {picture, add_weights(builder, kernel, weights, options.channels),
       add_bias(builder, weights, options)},
      {filtered},
      {.padding = options.edges == Edges::kRepeat ? Padding::kValid : Padding::kSame,
       .stride_w = stride,
       .stride_h = stride});
  builder.mark_output(filtered);
  return write_tflite(builder.graph(), "An image filter from tpuctl make-filter");
}

}  // namespace tpu::ctl
