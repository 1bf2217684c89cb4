#include "tests/driver/cpu/cases.h"

namespace tpu::test {
namespace {

using enum OpCode;
using enum ErrorCode;
using enum DataType;

/// Checks a case that is written in float32 with elements of each size.
void verify_each_size(const Case& sample) {
  for (const DataType type : {kFloat32, kUint8, kInt8, kInt16, kInt64}) {
    Case typed = sample;
    for (std::vector<Value>* side : {&typed.inputs, &typed.outputs})
      for (Value& value : *side)
        if (value.type == kFloat32) value.type = type;
    verify(typed);
  }
}

Value ramp(const Shape& shape) { return f32(shape, counting(Tensor{.shape = shape}.elements())); }

TEST(Reshape, KeepsTheOrder) {
  verify_each_size({kReshape, {ramp({2, 3}), list({3, -1})}, {ramp({3, 2})}});
  verify({kReshape, {ramp({1}), list({})}, {ramp({})}});
  verify({kSqueeze, {ramp({1, 3, 1})}, {ramp({3})}});
  verify({kExpandDims, {ramp({3}), list({0})}, {ramp({1, 3})}});
  expect_refused({kReshape, {f32({2, 3})}, {f32({7})}}, kBadModel,
                 {"RESHAPE", "'t1'", "6 elements"});
}

TEST(Join, ConcatenatesAndPacks) {
  const Value a = ramp({2, 2}), b = f32({2, 2}, {7, 8, 9, 10});
  verify_each_size(
      {kConcatenation, {a, f32({2, 1}, {7, 8})}, {f32({2, 3}, {0, 1, 7, 2, 3, 8})}, {.axis = -1}});
  verify({kConcatenation, {a, f32({0, 2}), constant(b)}, {f32({4, 2}, {0, 1, 2, 3, 7, 8, 9, 10})}});
  verify_each_size({kPack, {a, b}, {f32({2, 2, 2}, {0, 7, 1, 8, 2, 9, 3, 10})}, {.axis = -1}});
  verify({kPack, {i32({}, {4}), i32({}, {5})}, {i32({2}, {4, 5})}});
  expect_refused({kConcatenation, {a, b}, {f32({5, 2})}}, kBadModel,
                 {"'t2'", "4 entries along axis 0"});
  expect_refused({kConcatenation, {a, b}, {f32({4, 2})}, {.axis = 2}}, kBadModel, {"no axis 2"});
}

TEST(Join, RescalesItsParts) {
  verify({kConcatenation, {u8({2}, {10, 255}, 2, 5), u8({1}, {7})}, {u8({3}, {10, 255, 7})}});
  verify(
      {kConcatenation, {i8({2}, {-9, 9}, 0.5F), i8({1}, {7}, 1, 1)}, {i8({3}, {-4, 6, 7}, 1, 1)}});
}

TEST(Split, EvenlyBySizesOrWholly) {
  const Value whole = ramp({2, 4});
  verify_each_size(
      {kSplit, {list({1}), whole}, {f32({2, 2}, {0, 1, 4, 5}), f32({2, 2}, {2, 3, 6, 7})}});
  verify_each_size({kSplitV,
                    {whole, list({1, -1}), list({-1})},
                    {f32({2, 1}, {0, 4}), f32({2, 3}, {1, 2, 3, 5, 6, 7})}});
  verify_each_size(
      {kUnpack, {ramp({3, 2})}, {f32({3}, {0, 2, 4}), f32({3}, {1, 3, 5})}, {.axis = 1}});
  expect_refused({kSplit, {list({1}), whole}, {f32({2, 1}), f32({2, 3})}}, kBadModel,
                 {"SPLIT", "'t3'"});
  expect_refused({kSplit, {i32({}), whole}, {whole}}, kUnsupported, {"SPLIT", "'t0'", "constant"});
}

TEST(Transpose, Permutes) {
  verify_each_size({kTranspose, {ramp({2, 3}), list({1, 0})}, {f32({3, 2}, {0, 3, 1, 4, 2, 5})}});
  verify_each_size(
      {kTranspose, {ramp({2, 2, 2}), list({1, 0, 2})}, {f32({2, 2, 2}, {0, 1, 4, 5, 2, 3, 6, 7})}});
  expect_refused({kTranspose, {ramp({2, 2}), list({0, 0})}, {ramp({2, 2})}}, kBadModel,
                 {"'t1'", "twice"});
  expect_refused({kTranspose, {u8({2}), list({0})}, {u8({2}, {}, 2)}}, kUnsupported,
                 {"'t2'", "scale"});
}

TEST(Transpose, BytesInTilesWithRaggedEdges) {
  constexpr int kRows = 19, kColumns = 37;
  std::mt19937 random(1);
  const Numbers from = random_numbers(random, 2 * kRows * kColumns, 0, 255);
  Numbers to;
  for (int column = 0; column < kColumns; ++column)
    for (int batch = 0; batch < 2; ++batch)
      for (int row = 0; row < kRows; ++row)
        to.push_back(from[(batch * kRows + row) * kColumns + column]);
  verify({kTranspose,
          {{kUint8, {2, kRows, kColumns}, from}, list({2, 0, 1})},
          {{kUint8, {kColumns, 2, kRows}, to}}});
}

TEST(Slice, TakesABox) {
  verify_each_size(
      {kSlice, {ramp({3, 4}), list({1, 1}), list({-1, 2})}, {f32({2, 2}, {5, 6, 9, 10})}});
  expect_refused({kSlice, {ramp({3}), list({2}), list({2})}, {f32({2})}}, kBadModel,
                 {"SLICE", "'t0'"});
}

TEST(StridedSlice, StridesAndMasks) {
  const auto slice = [](const Numbers& begin, const Numbers& end, const Numbers& steps,
                        const Value& expected, const OperatorOptions& options = {}) {
    return Case{
        kStridedSlice, {ramp({3, 4}), list(begin), list(end), list(steps)}, {expected}, options};
  };
  verify_each_size(slice({0, 1}, {3, 99}, {2, 2}, f32({2, 2}, {1, 3, 9, 11})));
  verify_each_size(slice({-1, 3}, {0, -99}, {-1, -3}, f32({2, 2}, {11, 8, 7, 4})));
  verify(slice({2, 0}, {1, 0}, {1, -2}, f32({1, 2}, {3, 1}), {.begin_mask = 3, .end_mask = 2}));
  verify(slice({-2}, {0}, {1}, f32({4}, {4, 5, 6, 7}), {.shrink_axis_mask = 1}));
  verify(slice({0, 2}, {0, 3}, {1, 1}, f32({3}, {2, 6, 10}),
               {.ellipsis_mask = 1, .shrink_axis_mask = 2}));
  verify(slice({0, 1}, {0, 2}, {1, 1}, f32({1, 1, 4}, {4, 5, 6, 7}), {.new_axis_mask = 1}));
  verify(slice({1, 1}, {1, 2}, {1, 1}, f32({1, 2}, {5, 6}), {.end_is_offset = true}));
  verify(slice({1, 1}, {3, 4}, {INT32_MAX, INT32_MAX}, f32({1, 1}, {5})));
  expect_refused(slice({0}, {1}, {0}, f32({1, 4})), kBadModel, {"STRIDED_SLICE", "stride of 0"});
  expect_refused(slice({3}, {4}, {1}, f32({4}), {.shrink_axis_mask = 1}), kBadModel,
                 {"no index 3"});
}

TEST(Tile, Repeats) {
  verify_each_size(
      {kTile, {ramp({2, 1}), list({2, 3})}, {f32({4, 3}, {0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1})}});
  verify({kTile, {ramp({2}), constant(i64({1}, {2}))}, {f32({4}, {0, 1, 0, 1})}});
}

TEST(Blocks, DepthAndSpace) {
  const Value deep = ramp({1, 1, 2, 4}), wide = f32({1, 2, 4, 1}, {0, 1, 4, 5, 2, 3, 6, 7});
  verify_each_size({kDepthToSpace, {deep}, {wide}, {.block_size = 2}});
  verify_each_size({kSpaceToDepth, {wide}, {deep}, {.block_size = 2}});
  expect_refused({kDepthToSpace, {deep}, {wide}, {.block_size = 3}}, kBadModel, {"'t0'", "3x3"});
}

TEST(Blocks, BatchAndSpace) {
  const Value image = f32({1, 2, 3, 1}, {1, 2, 3, 4, 5, 6});
  const Value dealt = f32({4, 1, 2, 1}, {0, 2, 1, 3, 0, 5, 4, 6});
  const Value border = constant(i32({2, 2}, {0, 0, 1, 0}));
  verify_each_size({kSpaceToBatchNd, {image, list({2, 2}), border}, {dealt}});
  verify_each_size({kBatchToSpaceNd, {dealt, list({2, 2}), border}, {image}});
  verify({kSpaceToBatchNd,
          {i8({2, 1, 1}, {1, 2}, 1, -9), list({2}), list({0, 1})},
          {i8({4, 1, 1}, {1, 2, -9, -9}, 1, -9)}});
}

TEST(Pad, WithZeroOrAValue) {
  const Value widths = constant(i32({2, 2}, {1, 0, 0, 1}));
  verify_each_size({kPad, {f32({1, 2}, {5, 6}), widths}, {f32({2, 3}, {0, 0, 0, 5, 6, 0})}});
  verify_each_size(
      {kPadV2, {f32({1, 2}, {5, 6}), widths, f32({}, {9})}, {f32({2, 3}, {9, 9, 9, 5, 6, 9})}});
  verify({kPad, {i8({1}, {5}, 1, -77), list({1, 1})}, {i8({3}, {-77, 5, -77}, 1, -77)}});
  expect_refused({kPad, {f32({3}), list({-1, 0})}, {f32({2})}}, kBadModel,
                 {"PAD", "'t1'", "negative"});
}

TEST(Pad, Mirrors) {
  const Value widths = constant(i32({2, 2}, {1, 0, 2, 1}));
  verify_each_size({kMirrorPad,
                    {ramp({2, 3}), widths},
                    {f32({3, 6}, {5, 4, 3, 4, 5, 4, 2, 1, 0, 1, 2, 1, 5, 4, 3, 4, 5, 4})}});
  verify({kMirrorPad,
          {ramp({2, 3}), widths},
          {f32({3, 6}, {1, 0, 0, 1, 2, 2, 1, 0, 0, 1, 2, 2, 4, 3, 3, 4, 5, 5})},
          {.symmetric = true}});
  expect_refused({kMirrorPad, {ramp({2}), list({2, 0})}, {f32({4})}}, kBadModel,
                 {"'t0'", "too small"});
}

TEST(Gather, AlongAnAxis) {
  const Value data = ramp({2, 3});
  verify_each_size({kGather, {data, i32({2}, {2, 0})}, {f32({2, 2}, {2, 0, 5, 3})}, {.axis = 1}});
  verify({kGather, {data, i64({}, {1})}, {f32({3}, {3, 4, 5})}});
  verify(
      {kGather, {data, i32({2, 1}, {2, 0})}, {f32({2, 1}, {2, 3})}, {.axis = 1, .batch_dims = 1}});
}

TEST(Gather, ByPositions) {
  verify_each_size({kGatherNd, {ramp({2, 3}), i32({2, 2}, {1, 2, 0, 1})}, {f32({2}, {5, 1})}});
  verify({kGatherNd, {ramp({2, 3}), i64({1, 1}, {1})}, {f32({1, 3}, {3, 4, 5})}});
}

TEST(Gather, IndexOutOfRange) {
  Case stray{kGather, {f32({3}, {5, 6, 7}), i32({2}, {-4, 3})}, {f32({2})}};
  EXPECT_EQ(stray.run()[0], (Numbers{5, 7}));
  stray.inputs[1].constant = true;
  expect_refused(stray, kBadModel, {"GATHER", "'t1'", "holds -4"});
}

TEST(Resize, Nearest) {
  const auto resize = [](const Numbers& expected, const OperatorOptions& options) {
    verify_each_size({kResizeNearestNeighbor,
                      {ramp({1, 1, 3, 1}), list({1, 5})},
                      {f32({1, 1, 5, 1}, expected)},
                      options});
  };
  resize({0, 0, 1, 1, 2}, {});
  resize({0, 1, 1, 2, 2}, {.align_corners = true});
  resize({0, 0, 1, 2, 2}, {.half_pixel_centers = true});
  verify({kResizeNearestNeighbor,
          {ramp({2, 1, 1, 2}), list({2, 1})},
          {f32({2, 2, 1, 2}, {0, 1, 0, 1, 2, 3, 2, 3})}});
}

TEST(Resize, Bilinear) {
  const auto resize = [](const Numbers& expected, const OperatorOptions& options) {
    for (const DataType type : {kFloat32, kUint8, kInt8})
      for (const bool down : {false, true})
        verify({kResizeBilinear,
                {{type, {1, down ? 2 : 1, down ? 1 : 2, 1}, {12, 48}},
                 down ? list({4, 1}) : list({1, 4})},
                {{type, {1, down ? 4 : 1, down ? 1 : 4, 1}, expected}},
                options});
  };
  resize({12, 30, 48, 48}, {});
  resize({12, 24, 36, 48}, {.align_corners = true});
  resize({12, 21, 39, 48}, {.half_pixel_centers = true});
  verify({kResizeBilinear,
          {i8({2, 2, 2, 1}, {-1, -2, -1, -2, 1, 2, 1, 2}), list({1, 1})},
          {i8({2, 1, 1, 1}, {-2, 2})},
          {.half_pixel_centers = true}});
  verify({kResizeBilinear, {ramp({1, 2, 2, 2}), list({2, 2})}, {ramp({1, 2, 2, 2})}});
  expect_refused({kResizeBilinear, {ramp({1, 2, 2, 1}), list({3, 3})}, {f32({1, 4, 4, 1})}},
                 kBadModel, {"RESIZE_BILINEAR", "'t2'", "1x3x3x1"});
}

}  // namespace
}  // namespace tpu::test
