// Convolutions and matrix products, against their definitions in double precision.
#include <cmath>

#include "tests/driver/cpu/cases.h"

namespace tpu::test {
namespace {

using enum OpCode;
using enum ErrorCode;
using enum DataType;

struct Layout {
  OpCode code;
  Shape input, weights, output;
  OperatorOptions options;
};

/// Calls `term(input, weight, output)` with the indices of every product of a layer.
template <class Term>
void for_each_term(const Layout& layout, Term term) {
  const bool transposed = layout.code == kTransposeConv,
             depthwise = layout.code == kDepthwiseConv2D;
  const Shape &in = layout.input, &out = layout.output, &kernel = layout.weights;
  const Shape &swept = transposed ? out : in, &steps = transposed ? in : out;
  const auto position = [&](int axis, int step, int tap) {
    const OperatorOptions& options = layout.options;
    const int stride = axis == 1 ? options.stride_h : options.stride_w;
    const int dilation = axis == 1 ? options.dilation_h : options.dilation_w;
    const int excess = (steps[axis] - 1) * stride + (kernel[axis] - 1) * dilation + 1 - swept[axis];
    return step * stride + tap * dilation - std::max(excess, 0) / 2;
  };
  const int depth = depthwise ? 1 : kernel[3], taps = kernel[1] * kernel[2];
  for (int step = 0; step < steps[0] * steps[1] * steps[2]; ++step)
    for (int tap = 0; tap < taps; ++tap) {
      const int y = position(1, step / steps[2] % steps[1], tap / kernel[2]);
      const int x = position(2, step % steps[2], tap % kernel[2]);
      if (y < 0 || y >= swept[1] || x < 0 || x >= swept[2]) continue;
      const int cell = (step / steps[2] / steps[1] * swept[1] + y) * swept[2] + x;
      for (int o = 0; o < out[3]; ++o)
        for (int i = 0; i < depth; ++i)
          term((transposed ? step : cell) * in[3] + o / (out[3] / (in[3] / depth)) * depth + i,
               depthwise ? tap * out[3] + o : (o * taps + tap) * depth + i,
               (transposed ? cell : step) * out[3] + o);
    }
}

size_t count(const Shape& shape) { return Tensor{.shape = shape}.elements(); }

/// Random operands of a type, and the output that they should give.
Case random_layer(const Layout& layout, DataType type, bool per_channel) {
  std::mt19937 random(7);
  const int channels = layout.output[3], middle = type == kUint8 ? 128 : 0;
  const int input_zero = type == kFloat32 ? 0 : middle + 3, weight_zero = type == kUint8 ? 120 : 0;
  const int span = type == kFloat32 ? 8 : 127;  // sums of small whole numbers are exact in float
  Value input{type, layout.input,
              random_numbers(random, count(layout.input), middle - span, middle + span)};
  Value weights{type, layout.weights,
                random_numbers(random, count(layout.weights), middle - span, middle + span)};
  const Value bias{
      type == kFloat32 ? kFloat32 : kInt32, {channels}, random_numbers(random, channels, -99, 99)};
  Value output{type, layout.output, Numbers(count(layout.output))};
  for_each_term(layout, [&](int i, int w, int o) {
    output.numbers[o] += (input.numbers[i] - input_zero) * (weights.numbers[w] - weight_zero);
  });

  if (type != kFloat32) {
    input.quantization = per_tensor(0.02F, input_zero);
    output.quantization = per_tensor(0.1F, middle - 9);
    weights.quantization.axis = layout.code == kDepthwiseConv2D ? 3 : 0;
    for (int c = 0; c < (per_channel ? channels : 1); ++c) {
      weights.quantization.scales.push_back(0.01F + 0.001F * c);
      weights.quantization.zero_points.push_back(weight_zero);
    }
  }
  for (size_t o = 0; o < output.numbers.size(); ++o) {
    double& value = output.numbers[o];
    value += bias.numbers[o % channels];
    if (type != kFloat32)
      value *= 0.02 * weights.quantization.scales[per_channel ? o % channels : 0];
    if (layout.options.activation == Activation::kRelu6) value = std::clamp(value, 0.0, 6.0);
    if (type != kFloat32)
      value = std::clamp<double>(std::round(value / 0.1) + middle - 9, middle - 128, middle + 127);
  }
  if (layout.code != kTransposeConv)
    return {layout.code, {input, constant(weights), constant(bias)}, {output}, layout.options};
  return {layout.code,
          {list({layout.output.begin(), layout.output.end()}), constant(weights), input,
           constant(bias)},
          {output},
          layout.options};
}

void verify_layer(const Layout& layout) {
  for (const DataType type : {kFloat32, kUint8, kInt8})
    verify(random_layer(layout, type, false), 1);
  Case per_channel = random_layer(layout, kInt8, true);
  verify(per_channel, 1);
  per_channel.inputs[1].constant = per_channel.inputs.back().constant = false;
  verify(per_channel, 1);
}

constexpr Padding kValid = Padding::kValid;

TEST(Convolution, Dense) {
  verify_layer({kConv2D, {1, 3, 3, 19}, {5, 1, 1, 19}, {1, 3, 3, 5}});
  verify_layer({kConv2D,
                {2, 5, 6, 3},
                {3, 3, 3, 3},
                {2, 3, 3, 3},
                {.activation = Activation::kRelu6, .stride_w = 2, .stride_h = 2}});
  verify_layer({kConv2D,
                {1, 7, 6, 2},
                {2, 2, 3, 2},
                {1, 4, 2, 2},
                {.padding = kValid, .stride_w = 3, .dilation_h = 3}});
  verify_layer({kConv2D, {1, 2, 2, 1}, {1, 5, 4, 1}, {1, 2, 2, 1}, {.dilation_w = 2}});
}

TEST(Convolution, Grouped) { verify_layer({kConv2D, {1, 4, 3, 4}, {6, 3, 3, 2}, {1, 4, 3, 6}}); }

TEST(Convolution, Depthwise) {
  verify_layer({kDepthwiseConv2D,
                {2, 4, 5, 9},
                {1, 3, 3, 9},
                {2, 4, 5, 9},
                {.activation = Activation::kRelu6}});
  verify_layer(
      {kDepthwiseConv2D, {1, 6, 7, 2}, {1, 2, 3, 6}, {1, 3, 4, 6}, {.stride_w = 2, .stride_h = 2}});
  verify_layer({kDepthwiseConv2D,
                {1, 7, 7, 3},
                {1, 3, 3, 3},
                {1, 3, 1, 3},
                {.padding = kValid, .dilation_w = 3, .dilation_h = 2}});
  verify_layer({kDepthwiseConv2D, {1, 2, 100, 3}, {1, 3, 9, 3}, {1, 2, 100, 3}});
  verify_layer(
      {kDepthwiseConv2D, {1, 2, 2, 1}, {1, 7, 7, 1}, {1, 1, 1, 1}, {.stride_w = 3, .stride_h = 3}});
}

TEST(Convolution, Transposed) {
  verify_layer(
      {kTransposeConv, {2, 2, 3, 3}, {2, 3, 3, 3}, {2, 4, 6, 2}, {.stride_w = 2, .stride_h = 2}});
  verify_layer(
      {kTransposeConv,
       {1, 2, 2, 2},
       {3, 2, 2, 2},
       {1, 4, 4, 3},
       {.padding = kValid, .activation = Activation::kRelu6, .stride_w = 2, .stride_h = 2}});
  verify_layer({kTransposeConv,
                {1, 2, 2, 2},
                {1, 3, 2, 2},
                {1, 4, 7, 1},
                {.padding = kValid, .stride_w = 3}});
}

TEST(Convolution, FloatWithQuantisedWeights) {
  const Value weights{kInt8, {2, 1, 1, 2}, {1, 2, 3, 4}, {{0.5F, 2}, {0, 0}}, true};
  verify({kConv2D, {f32({1, 1, 1, 2}, {1, 10}), weights}, {f32({1, 1, 1, 2}, {10.5, 86})}});
}

TEST(Convolution, Refusals) {
  const Value image = u8({1, 4, 4, 2}), weights = constant(u8({3, 1, 1, 2})),
              result = u8({1, 4, 4, 3});
  expect_refused({kConv2D, {image, weights}, {u8({1, 5, 4, 3})}}, kBadModel,
                 {"CONV_2D", "'t2'", "1x4x4x3"});
  expect_refused({kConv2D, {image, constant(u8({3, 1, 1, 5}))}, {result}}, kBadModel,
                 {"'t1'", "channels"});
  expect_refused({kConv2D, {image, weights, list({1, 2})}, {result}}, kBadModel,
                 {"'t2'", "3 elements"});
  expect_refused({kConv2D, {i16({1, 4, 4, 2}), weights}, {result}}, kUnsupported,
                 {"'t0'", "int16"});
  const Value crosswise{kUint8, {3, 1, 1, 2}, {}, {{1, 2}, {0, 0}, 3}, true};
  expect_refused({kConv2D, {image, crosswise}, {result}}, kUnsupported, {"'t1'", "output channel"});
  expect_refused({kDepthwiseConv2D, {image, constant(u8({1, 1, 1, 3}))}, {result}}, kBadModel,
                 {"DEPTHWISE_CONV_2D", "'t1'"});
}

TEST(FullyConnected, EveryType) {
  for (const DataType type : {kFloat32, kUint8, kInt8}) {
    Case sample =
        random_layer({kConv2D, {1, 2, 3, 21}, {5, 1, 1, 21}, {1, 2, 3, 5}}, type, type == kInt8);
    sample.code = kFullyConnected;
    sample.inputs[1].shape = {5, 21};
    verify(sample, 1);
    sample.outputs[0].shape = {6, 5};
    sample.inputs[1].constant = false;
    verify(sample, 1);
  }
  expect_refused({kFullyConnected, {f32({2}), f32({1, 2})}, {f32({1, 1})}, {.weights_format = 1}},
                 kUnsupported, {"FULLY_CONNECTED", "'t1'", "shuffled"});
}

TEST(BatchMatMul, AdjointsAndBroadcasts) {
  for (const DataType type : {kFloat32, kUint8, kInt8}) {
    const Value a{type, {2, 3}, {1, 2, 3, 4, 5, 6}}, a_turned{type, {3, 2}, {1, 4, 2, 5, 3, 6}};
    const Value b{type, {2, 3, 1}, {1, 0, 2, 0, 3, 1}}, b_turned{type, {2, 1, 3}, b.numbers};
    const Value product{type, {2, 2, 1}, {7, 16, 9, 21}};
    verify({kBatchMatMul, {a, b}, {product}});
    verify({kBatchMatMul, {a_turned, b_turned}, {product}, {.adjoint_x = true, .adjoint_y = true}});
    verify({kBatchMatMul, {a, constant(a_turned)}, {{type, {2, 2}, {14, 32, 32, 77}}}});
  }
  verify({kBatchMatMul,
          {i8({1, 2}, {5, 7}, 0.5F, 1), i8({2, 1}, {0, 3}, 2, -2)},
          {i8({1, 1}, {29}, 2, 10)}});
  expect_refused({kBatchMatMul, {f32({2, 3}), f32({2, 3})}, {f32({2, 3})}}, kBadModel,
                 {"'t1'", "cannot multiply"});
}

}  // namespace
}  // namespace tpu::test
