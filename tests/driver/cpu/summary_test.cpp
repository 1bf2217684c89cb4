// Operators that sum up many elements: pooling, reductions, rankings and normalisations.
#include <cmath>

#include "tests/driver/cpu/cases.h"

namespace tpu::test {
namespace {

using enum OpCode;
using enum ErrorCode;
using enum DataType;

TEST(Pooling, CountsOnlyCellsInsideTheImage) {
  const OperatorOptions same{.stride_w = 2, .stride_h = 2, .filter_w = 2, .filter_h = 2};
  const Numbers image = {1, 2, 3, 4, 7, 6, 7, 8, 9};
  for (const DataType type : {kFloat32, kUint8, kInt8}) {
    const Value input{type, {1, 3, 3, 1}, image};
    const Numbers means = type == kFloat32 ? Numbers{3.5, 4.5, 7.5, 9} : Numbers{4, 5, 8, 9};
    verify({kAveragePool2D, {input}, {{type, {1, 2, 2, 1}, means}}, same});
    verify({kMaxPool2D, {input}, {{type, {1, 2, 2, 1}, {7, 6, 8, 9}}}, same});
  }
}

TEST(Pooling, NegativesBatchesAndActivations) {
  OperatorOptions pair{.padding = Padding::kValid, .filter_w = 2};
  const Value input = i8({2, 1, 2, 2}, {-1, 100, -2, -100, 3, -128, 4, -127});
  verify({kAveragePool2D, {input}, {i8({2, 1, 1, 2}, {-2, 0, 4, -128})}, pair});
  verify({kMaxPool2D, {input}, {i8({2, 1, 1, 2}, {-1, 100, 4, -127})}, pair});
  verify({kL2Pool2D, {f32({1, 1, 2, 1}, {1, -7})}, {f32({1, 1, 1, 1}, {5})}, pair});
  pair.activation = Activation::kRelu6;
  verify({kMaxPool2D, {input}, {i8({2, 1, 1, 2}, {0, 6, 4, 0})}, pair});
  verify({kAveragePool2D, {f32({1, 1, 2, 1}, {9, 7})}, {f32({1, 1, 1, 1}, {6})}, pair});
  pair.filter_w = 3;
  expect_refused({kMaxPool2D, {input}, {input}, pair}, kBadModel,
                 {"MAX_POOL_2D", "'t0'", "smaller"});
  expect_refused({kMaxPool2D, {input}, {input}, {.stride_w = 0}}, kBadModel, {"stride 0"});
}

TEST(Reduction, EveryKindAndType) {
  const std::map<OpCode, std::pair<Numbers, Numbers>> expected = {
      {kSum, {{4, 8, 6}, {6, 12}}},
      {kMean, {{2, 4, 3}, {2, 4}}},
      {kReduceProd, {{3, 12, 9}, {6, 54}}},
      {kReduceMax, {{3, 6, 3}, {3, 6}}},
      {kReduceMin, {{1, 2, 3}, {1, 3}}}};
  for (const auto& [code, answers] : expected)
    for (const DataType type : {kFloat32, kUint8, kInt8, kInt32, kInt64}) {
      const Value input{type, {2, 3}, {1, 2, 3, 3, 6, 3}};
      verify({code, {input, list({0})}, {{type, {3}, answers.first}}});
      verify({code, {input, list({-1, 1})}, {{type, {2, 1}, answers.second}}});
    }
  verify({kReduceAny, {flags({2, 2}, {1, 1, 0, 0}), list({1})}, {flags({2}, {1, 0})}});
}

TEST(Reduction, RescalesAndSkipsAxes) {
  verify({kMean,
          {i8({1, 2, 1, 2}, {-10, 20, -13, 30}, 0.5F, 2), list({1, 2})},
          {i8({1, 2}, {-32, 41}, 0.25F, -5)}});
  verify({kSum, {f32({2, 2, 2}, counting(8)), list({0, 2})}, {f32({2}, {10, 18})}});
  verify({kSum, {f32({2, 2}, counting(4)), list({0, 1})}, {f32({}, {6})}});
  verify({kReduceMax, {f32({2}, {-4, -5}), list({})}, {f32({2}, {-4, -5})}});
  expect_refused({kMean, {f32({2, 3}), list({2})}, {f32({2})}}, kBadModel,
                 {"MEAN", "'t0'", "no axis 2"});
}

TEST(Ranking, FirstExtremeWins) {
  for (const DataType type : {kFloat32, kInt8, kInt32, kInt64}) {
    const Value input{type, {2, 3}, {-1, 5, 5, -1, -7, 6}};
    verify({kArgMax, {input, list({1})}, {i64({2}, {1, 2})}});
    verify({kArgMax, {input, list({-2})}, {i32({3}, {0, 0, 1})}});
    verify({kArgMin, {input, list({1})}, {i32({2}, {0, 1})}});
    verify({kArgMin, {input, list({0})}, {i64({3}, {0, 1, 0})}});
    verify(
        {kTopKV2, {input, list({2})}, {{type, {2, 2}, {5, 5, 6, -1}}, i32({2, 2}, {1, 2, 2, 0})}});
  }
  verify({kArgMax, {u8({3}, {1, 200, 100}), list({0})}, {i32({}, {1})}});
  verify({kTopKV2, {f32({3}, {NAN, -1, 2}), list({2})}, {f32({2}, {2, -1}), i32({2}, {2, 1})}});
  expect_refused({kTopKV2, {f32({3}), list({4})}, {f32({4}), i32({4})}}, kBadModel,
                 {"TOPK_V2", "fewer than 4"});
}

TEST(Softmax, EveryType) {
  verify({kSoftmax,
          {f32({2, 2}, {0, std::log(3), 1000, 1000})},
          {f32({2, 2}, {0.25, 0.75, 0.5, 0.5})}});
  verify({kSoftmax, {f32({2}, {0, std::log(3)})}, {f32({2}, {0.1, 0.9})}, {.beta = 2}});
  const auto scale = static_cast<float>(std::log(3) / 10);
  verify({kSoftmax,
          {u8({2, 2}, {5, 15, 0, 255}, scale)},
          {u8({2, 2}, {64, 192, 0, 255}, 1.0F / 256)}});
  verify(
      {kSoftmax, {i8({2}, {-5, 5}, scale)}, {i8({2}, {-102, 102}, 1.0F / 256, -128)}, {.beta = 2}});
  verify({kSoftmax, {i8({2}, {-5, 5}, scale)}, {i8({2}, {25, 75}, 0.01F)}});
  verify({kSoftmax,
          {u8({2, 2}, {0, 1, 9, 200}, 10 * scale)},
          {u8({2, 2}, {64, 192, 0, 255}, 1.0F / 256)}});
}

TEST(Softmax, RowTooLongForTheFixedPointSum) {
  verify({kSoftmax, {u8({5000}, {9})}, {u8({5000}, Numbers(5000), 1.0F / 256)}});
}

TEST(Normalization, LogSoftmaxAndL2) {
  verify({kLogSoftmax, {f32({2}, {0, std::log(3)})}, {f32({2}, {std::log(0.25), std::log(0.75)})}});
  verify({kLogSoftmax, {i8({2}, {3, 3})}, {i8({2}, {116, 116}, 1.0F / 16, 127)}});
  verify({kL2Normalization, {f32({2, 2}, {3, -4, 0, 0})}, {f32({2, 2}, {0.6, -0.8, 0, 0})}});
  verify({kL2Normalization, {u8({2}, {13, 6}, 1, 10)}, {u8({2}, {205, 26}, 1.0F / 128, 128)}});
}

}  // namespace
}  // namespace tpu::test
