// Functions of one element. On bytes they run only at load, to fill a table; see fusion.cpp.
#include "driver/cpu/arithmetic.h"
#include "driver/cpu/kernels.h"

namespace tpu::cpu {
namespace {

using enum DataType;
using enum OpCode;

using RealFunction = float (*)(float value, float alpha);

RealFunction real_function(OpCode code) {
  switch (code) {
    case kLogistic:
      return [](float x, float) { return 1 / (1 + std::exp(-x)); };
    case kTanh:
      return [](float x, float) { return std::tanh(x); };
    case kRelu:
      return [](float x, float) { return std::max(x, 0.0F); };
    case kRelu6:
      return [](float x, float) { return Bounds{0, 6}(x); };
    case kReluN1To1:
      return [](float x, float) { return Bounds{-1, 1}(x); };
    case kLeakyRelu:
      return [](float x, float alpha) { return x > 0 ? x : x * alpha; };
    case kHardSwish:
      return [](float x, float) { return x * Bounds{0, 6}(x + 3) / 6; };
    case kExp:
      return [](float x, float) { return std::exp(x); };
    case kLog:
      return [](float x, float) { return std::log(x); };
    case kSqrt:
      return [](float x, float) { return std::sqrt(x); };
    case kRsqrt:
      return [](float x, float) { return 1 / std::sqrt(x); };
    case kSquare:
      return [](float x, float) { return x * x; };
    case kAbs:
      return [](float x, float) { return std::abs(x); };
    case kFloor:
      return [](float x, float) { return std::floor(x); };
    case kRound:
      return [](float x, float) { return std::nearbyint(x); };
    default:  // NEG
      return [](float x, float) { return -x; };
  }
}

template <class T, class Function>
Step map_elements(const Node& node, Function function) {
  return [function, from = node.input().read<T>(), count = node.input().elements(),
          to = node.output().write<T>()] { std::transform(from, from + count, to, function); };
}

/// The RELUs, which TensorFlow Lite computes in fixed point.
Step rectify_bytes(const Node& node, Bounds bounds, float negative_slope) {
  const ByteReader in(node.input());
  const Quantizer out(node.output(), bounds);
  const Multiplier above(in.scale / out.scale), below(in.scale * negative_slope / out.scale);
  return map_elements<uint8_t>(node, [=](uint8_t stored) {
    const int32_t value = in.centred(stored);
    return out.from_centred(value >= 0 ? above(value) : below(value));
  });
}

Step map_bytes(const Node& node) {
  const OpCode code = node.code();
  const RealFunction function = real_function(code);
  if (code == kLeakyRelu) return rectify_bytes(node, {}, node.options().alpha);
  if (code == kRelu || code == kRelu6 || code == kReluN1To1)
    return rectify_bytes(node, {function(-INFINITY, 0), function(INFINITY, 0)}, 1);
  const ByteReader in(node.input());
  const Quantizer out(node.output());
  return map_elements<uint8_t>(node, [=](uint8_t stored) {
    return out.from_steps(function(in.real(stored), 0) * (1 / out.scale));
  });
}

template <class T>
Step map_integers(const Node& node) {
  return map_elements<T>(node, [code = node.code()](T x) {
    if (code == kSquare) return x * x;
    return code == kNeg || x < 0 ? -x : x;
  });
}

}  // namespace

Step prepare_unary(const Node& node) {
  const Operand& input = node.input();
  const OpCode code = node.code();
  node.expect_same_type(node.output(), input);
  node.expect_shape(node.output(), input.shape);
  if (code == kNeg || code == kAbs || code == kSquare) {
    if (input.type == kInt32) return map_integers<int32_t>(node);
    if (input.type == kInt64) return map_integers<int64_t>(node);
  }
  node.expect_real(input);
  if (input.is_byte()) return map_bytes(node);
  return map_elements<float>(node, [function = real_function(code), alpha = node.options().alpha](
                                       float x) { return function(x, alpha); });
}

}  // namespace tpu::cpu
