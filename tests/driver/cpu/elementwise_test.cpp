#include <cmath>

#include "tests/driver/cpu/cases.h"

namespace tpu::test {
namespace {

using enum OpCode;
using enum ErrorCode;

constexpr double kInfinity = INFINITY;

/// The operator's float result, quantised.
Numbers quantized(const Numbers& reals, float scale, int zero, int least) {
  Numbers stored;
  for (const double real : reals)
    stored.push_back(std::clamp<double>(std::round(real / scale) + zero, least, least + 255));
  return stored;
}

/// Checks a function in float32, and within a step in uint8 and int8.
void verify_in_real_types(OpCode code, const std::vector<Numbers>& inputs, const Numbers& expected,
                          const OperatorOptions& options = {}) {
  const Shape shape{static_cast<int32_t>(expected.size())};
  Case floats{code, {}, {f32(shape, expected)}, options};
  Case unsigned_bytes{code, {}, {u8(shape, quantized(expected, 0.1F, 90, 0), 0.1F, 90)}, options};
  Case signed_bytes{
      code, {}, {i8(shape, quantized(expected, 0.1F, -20, -128), 0.1F, -20)}, options};
  float scale = 0.25F;
  for (const Numbers& input : inputs) {
    floats.inputs.push_back(f32(shape, input));
    unsigned_bytes.inputs.push_back(u8(shape, quantized(input, scale, 100, 0), scale, 100));
    signed_bytes.inputs.push_back(i8(shape, quantized(input, scale, 5, -128), scale, 5));
    scale /= 2;
  }
  verify(floats);
  verify(unsigned_bytes, 1);
  verify(signed_bytes, 1);
}

TEST(Unary, Activations) {
  const Numbers x = {-7, -0.5, 0, 0.75, 2, 8};
  verify_in_real_types(kRelu, {x}, {0, 0, 0, 0.75, 2, 8});
  verify_in_real_types(kRelu6, {x}, {0, 0, 0, 0.75, 2, 6});
  verify_in_real_types(kReluN1To1, {x}, {-1, -0.5, 0, 0.75, 1, 1});
  verify_in_real_types(kLeakyRelu, {x}, {-1.4, -0.1, 0, 0.75, 2, 8}, {.alpha = 0.2F});
  verify_in_real_types(kHardSwish, {x}, {0, -0.208333, 0, 0.46875, 1.666667, 8});
  verify_in_real_types(kLogistic, {x}, {0.000911, 0.377541, 0.5, 0.679179, 0.880797, 0.999665});
  verify_in_real_types(kTanh, {x}, {-1, -0.462117, 0, 0.635149, 0.964028, 1});
}

TEST(Unary, Mathematics) {
  const Numbers x = {-2.5, -0.25, 0.5, 1.5, 2.75}, positive = {0.25, 1, 4, 9};
  verify_in_real_types(kAbs, {x}, {2.5, 0.25, 0.5, 1.5, 2.75});
  verify_in_real_types(kNeg, {x}, {2.5, 0.25, -0.5, -1.5, -2.75});
  verify_in_real_types(kSquare, {x}, {6.25, 0.0625, 0.25, 2.25, 7.5625});
  verify_in_real_types(kFloor, {x}, {-3, -1, 0, 1, 2});
  verify_in_real_types(kRound, {x}, {-2, 0, 0, 2, 3});
  verify_in_real_types(kExp, {x}, {0.082085, 0.778801, 1.648721, 4.481689, 15.642632});
  verify_in_real_types(kLog, {positive}, {-1.386294, 0, 1.386294, 2.197225});
  verify_in_real_types(kSqrt, {positive}, {0.5, 1, 2, 3});
  verify_in_real_types(kRsqrt, {positive}, {2, 1, 0.5, 0.333333});
  verify({kAbs, {i32({2}, {-3, 4})}, {i32({2}, {3, 4})}});
  verify({kNeg, {i64({2}, {-3, 4})}, {i64({2}, {3, -4})}});
  verify({kSquare, {i32({2}, {-3, 4})}, {i32({2}, {9, 16})}});
}

TEST(Binary, RealTypes) {
  const std::vector<Numbers> x = {{-3, 2.5, 0, 7, -1.25}, {2, -0.5, 1.5, 2, -1}};
  verify_in_real_types(kAdd, x, {-1, 2, 1.5, 9, -2.25});
  verify_in_real_types(kSub, x, {-5, 3, -1.5, 5, -0.25});
  verify_in_real_types(kMul, x, {-6, -1.25, 0, 14, 1.25});
  verify_in_real_types(kDiv, x, {-1.5, -5, 0, 3.5, 1.25});
  verify_in_real_types(kMaximum, x, {2, 2.5, 1.5, 7, -1});
  verify_in_real_types(kMinimum, x, {-3, -0.5, 0, 2, -1.25});
  verify_in_real_types(kPow, x, {9, 0.632456, 0, 49, -0.8});
  verify_in_real_types(kFloorDiv, x, {-2, -5, 0, 3, 1});
  verify_in_real_types(kFloorMod, x, {1, 0, 0, 1, -0.25});
  verify_in_real_types(kSquaredDifference, x, {25, 9, 2.25, 25, 0.0625});
  verify_in_real_types(kPrelu, x, {-6, 2.5, 0, 7, 1.25});
}

TEST(Binary, FusedActivations) {
  const std::vector<Numbers> x = {{-3, 0.25, 7}, {2, 0.5, 2}};
  verify_in_real_types(kAdd, x, {0, 0.75, 6}, {.activation = Activation::kRelu6});
  verify_in_real_types(kSub, x, {0, 0, 5}, {.activation = Activation::kRelu});
  verify_in_real_types(kMul, x, {-1, 0.125, 1}, {.activation = Activation::kReluN1To1});
  verify_in_real_types(kDiv, x, {0, 0.5, 3.5}, {.activation = Activation::kRelu});
  verify({kAdd,
          {i32({2}, {-9, 9}), i32({}, {1})},
          {i32({2}, {0, 6})},
          {.activation = Activation::kRelu6}});
}

TEST(Binary, Integers) {
  const std::map<OpCode, Numbers> expected = {
      {kAdd, {9, -5, 5, -9, 3}},      {kSub, {5, -9, 9, -5, 3}},
      {kMul, {14, -14, -14, 14, 0}},  {kDiv, {3, -3, -3, 3, 0}},
      {kMaximum, {7, 2, 7, -2, 3}},   {kMinimum, {2, -7, -2, -7, 0}},
      {kPow, {49, 49, 0, 0, 1}},      {kFloorDiv, {3, -4, -4, 3, 0}},
      {kFloorMod, {1, 1, -1, -1, 0}}, {kSquaredDifference, {25, 81, 81, 25, 9}}};
  for (const auto& [code, numbers] : expected)
    for (const auto make : {i32, i64})
      verify({code,
              {make({5}, {7, -7, 7, -7, 3}), make({5}, {2, 2, -2, -2, 0})},
              {make({5}, numbers)}});
  verify({kDiv, {i64({1}, {-0x1p63}), i64({1}, {-1})}, {i64({1}, {-0x1p63})}});
}

TEST(Binary, Broadcasts) {
  verify({kAdd,
          {f32({2, 1}, {10, 20}), f32({3}, {1, 2, 3})},
          {f32({2, 3}, {11, 12, 13, 21, 22, 23})}});
  verify({kSub, {f32({}, {1}), f32({1, 2}, {1, 3})}, {f32({1, 2}, {0, -2})}});
  verify({kMul, {f32({}, {2}), f32({}, {3})}, {f32({}, {6})}});
  verify({kPrelu,
          {i8({1, 1, 2, 2}, {-8, -8, 8, -4}), constant(i8({1, 1, 2}, {1, 2}, 0.25F))},
          {i8({1, 1, 2, 2}, {-2, -4, 8, -2})}});
  // Rows long enough to be taken one at a time, with each side standing still in turn.
  Numbers sums;
  for (const double row : counting(6))
    for (const double place : counting(40)) sums.push_back(row + place);
  for (const bool fixed : {false, true}) {
    Value column = u8({3, 2, 1}, counting(6));
    column.constant = fixed;
    verify({kAdd, {column, u8({40}, counting(40))}, {u8({3, 2, 40}, sums)}});
  }
}

TEST(Binary, RoundsAsTensorFlowLiteDoes) {
  // Ties go away from zero, and 5 * 1/4 is rounded twice: to 2.5 halves, then 3, then 2.
  verify({kAdd, {i8({2}, {1, -1}), i8({2}, {2, -2})}, {i8({2}, {2, -2}, 2)}});
  verify({kMul, {i8({2}, {5, 6}), i8({2}, {1, -1})}, {i8({2}, {2, -2}, 4)}});
  verify({kAdd, {u8({2}, {1, 200}, 100), u8({2}, {3, 0})}, {u8({2}, {103, 255})}});
}

TEST(Binary, Refusals) {
  expect_refused({kAdd, {f32({2}), f32({3})}, {f32({3})}}, kBadModel, {"ADD", "'t1'", "broadcast"});
  expect_refused({kAdd, {f32({2}), f32({2})}, {f32({3})}}, kBadModel, {"ADD", "'t2'", "shape 2"});
  expect_refused({kMul, {u8({2}), constant(i8({}))}, {u8({2})}}, kUnsupported,
                 {"MUL", "'t1'", "type"});
  expect_refused({kSub, {f32({2})}, {f32({2})}}, kBadModel, {"SUB", "input 1 is missing"});
  expect_refused({kAdd, {f32({2}), f32({2})}, {f32({2})}, {.activation = Activation::kTanh}},
                 kUnsupported, {"ADD", "activation"});
  expect_refused({kTanh, {i32({2})}, {i32({2})}}, kUnsupported, {"TANH", "'t0'", "float32"});
  expect_refused({kTanh, {u8({2, 3})}, {u8({3, 2})}}, kBadModel, {"TANH", "'t1'", "2x3"});
}

TEST(Comparison, EveryType) {
  const std::map<OpCode, Numbers> expected = {{kLess, {1, 0, 0}},    {kLessEqual, {1, 1, 0}},
                                              {kGreater, {0, 0, 1}}, {kGreaterEqual, {0, 1, 1}},
                                              {kEqual, {0, 1, 0}},   {kNotEqual, {1, 0, 1}}};
  for (const auto& [code, answers] : expected) {
    for (const auto make : {f32, i32, i64})
      verify({code, {make({3}, {-1, 2, 3}), make({}, {2})}, {flags({3}, answers)}});
    verify({code, {i8({3}, {-1, 2, 3}), i8({1}, {14}, 0.5F, 10)}, {flags({3}, answers)}});
    verify({code, {u8({3}, {1, 2, 200}), constant(u8({}, {4}, 0.5F))}, {flags({3}, answers)}});
    verify({code, {flags({3}, {0, 1, 1}), flags({3}, {1, 1, 0})}, {flags({3}, answers)}});
    verify({code, {f32({1}, {NAN}), f32({1}, {NAN})}, {flags({1}, {code == kNotEqual ? 1.0 : 0})}});
  }
}

TEST(Select, ByElementRowOrBroadcast) {
  const Value yes = f32({2, 2}, {1, 2, 3, 4}), no = f32({2, 2}, {5, 6, 7, 8});
  verify({kSelect, {flags({2, 2}, {1, 0, 0, 1}), yes, no}, {f32({2, 2}, {1, 6, 7, 4})}});
  verify({kSelect, {flags({2}, {1, 0}), yes, no}, {f32({2, 2}, {1, 2, 7, 8})}});
  verify({kSelectV2, {flags({2}, {1, 0}), yes, no}, {f32({2, 2}, {1, 6, 3, 8})}});
  verify({kSelectV2,
          {flags({2}, {1, 0}), i8({}, {-3}), i8({2, 1}, {4, 5})},
          {i8({2, 2}, {-3, 4, -3, 5})}});
}

TEST(Conversion, Quantize) {
  const Value reals = f32({7}, {-1000, -0.25, 0.24, 0.25, 3, kInfinity, NAN});
  verify({kQuantize, {reals}, {u8({7}, {0, 9, 10, 11, 16, 255, 0}, 0.5F, 10)}});
  verify({kQuantize, {reals}, {i8({7}, {-128, -1, 0, 1, 6, 127, -128}, 0.5F)}});
  verify({kQuantize, {reals}, {i16({7}, {-2000, -1, 0, 1, 6, 32767, -32768}, 0.5F)}});
  verify({kQuantize, {u8({3}, {0, 128, 255}, 1, 128)}, {i8({3}, {-128, 0, 127})}});
  verify({kQuantize, {i8({3}, {-128, 3, 127})}, {i16({3}, {-512, 12, 508}, 0.25F)}});
  verify({kQuantize, {i16({3}, {-30000, 12, 400})}, {i8({3}, {-128, 4, 101}, 4, 1)}});
  expect_refused({kQuantize, {reals}, {{DataType::kUint8, {7}}}}, kBadModel, {"'t1'", "no scale"});
}

TEST(Conversion, Dequantize) {
  verify({kDequantize, {u8({2}, {0, 255}, 0.5F, 10)}, {f32({2}, {-5, 122.5})}});
  verify({kDequantize, {i8({2}, {-128, 127}, 0.5F, -1)}, {f32({2}, {-63.5, 64})}});
  verify({kDequantize, {i16({2}, {-32768, 300}, 0.25F)}, {f32({2}, {-8192, 75})}});
  const Value channels{DataType::kInt8, {2, 2, 1}, {1, 2, 3, 4}, {{1, 10}, {0, 1}, 1}};
  verify({kDequantize, {channels}, {f32({2, 2, 1}, {1, 10, 3, 30})}});
  const Value halves{DataType::kFloat16, {5}, {0x3C00, 0xC100, 0x7BFF, 0xFC00, 0x0001}};
  const Case widen{kDequantize, {halves}, {f32({5}, {1, -2.5, 65504, -kInfinity, 0x1p-24})}};
  verify(widen);
  EXPECT_EQ(widen.run()[0], widen.outputs[0].numbers);
}

TEST(Conversion, Cast) {
  const Value reals = f32({5}, {-1.9, 2.9, 1e30, -kInfinity, NAN});
  verify({kCast, {reals}, {i32({5}, {-1, 2, INT32_MAX, INT32_MIN, 0})}});
  verify({kCast, {reals}, {i64({5}, {-1, 2, 0x1p63, -0x1p63, 0})}});
  verify({kCast, {reals}, {u8({5}, {0, 2, 255, 0, 0})}});
  verify({kCast, {f32({2}, {0, 0.1})}, {flags({2}, {0, 1})}});
  verify({kCast, {u8({2}, {3, 200}, 0.5F, 7)}, {f32({2}, {3, 200})}});
  verify({kCast, {i8({2}, {-3, 100})}, {i64({2}, {-3, 100})}});
  verify({kCast, {i32({2}, {257, -1})}, {u8({2}, {1, 255})}});
  verify({kCast, {flags({2}, {1, 0})}, {f32({2}, {1, 0})}});
  verify({kCast, {i32({2}, {5, 6})}, {i32({2}, {5, 6})}});
}

TEST(Conversion, Shape) {
  verify({kShape, {u8({2, 3, 1})}, {i32({3}, {2, 3, 1})}});
  verify({kShape, {f32({4})}, {i64({1}, {4})}});
}

}  // namespace
}  // namespace tpu::test
