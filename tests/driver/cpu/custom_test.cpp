// TFLite_Detection_PostProcess and PosenetDecoderOp.
#include <cmath>

#include "tests/driver/cpu/cases.h"

namespace tpu::test {
namespace {

using enum ErrorCode;

/// Four anchors, of which the first two nearly coincide, and two classes after the background.
Case detector(int rows) {
  return {OpCode::kCustom,
          {f32({1, 4, 4}, {0}),
           f32({1, 4, 3}, {1, 0.875, 0.25, 1, 0.5, 0.75, 1, 0.125, 0.625, 1, 0, 0.0625}),
           constant(f32({4, 4}, {1, 1, 2, 2, 1, 1.25, 2, 2, 5, 5, 2, 2, 9, 9, 2, 2}))},
          {f32({1, rows, 4}), f32({1, rows}), f32({1, rows}), f32({1})},
          {},
          kDetectionPostProcessOp,
          {{"max_detections", rows},
           {"max_classes_per_detection", 1},
           {"num_classes", 2},
           {"nms_score_threshold", 0.125},
           {"nms_iou_threshold", 0.5},
           {"y_scale", 10},
           {"x_scale", 10},
           {"h_scale", 5},
           {"w_scale", 5}}};
}

/// Checks the outputs with the scores as float32, uint8 and int8.
void verify_detections(Case sample, const std::vector<Numbers>& expected) {
  for (size_t i = 0; i < expected.size(); ++i) sample.outputs[i].numbers = expected[i];
  verify(sample);
  const Value reals = sample.inputs[1];
  for (const int zero : {0, -100}) {
    Value& scores = sample.inputs[1] = (zero ? i8 : u8)(reals.shape, {}, 1.0F / 128, zero);
    for (const double real : reals.numbers) scores.numbers.push_back(real * 128 + zero);
    verify(sample);
  }
}

TEST(Detection, FastModeSuppressesAcrossClasses) {
  verify_detections(detector(3),
                    {{0, 0, 2, 2, 4, 4, 6, 6, 0, 0, 0, 0}, {0, 1, 0}, {0.875, 0.625, 0}, {2}});
}

TEST(Detection, SeveralClassesForEachBox) {
  Case sample = detector(2);
  sample.custom_options["max_detections"] = 1;
  sample.custom_options["max_classes_per_detection"] = 2;
  verify_detections(sample, {{0, 0, 2, 2, 0, 0, 2, 2}, {0, 1}, {0.875, 0.25}, {1}});
}

TEST(Detection, RegularModeSuppressesWithinClasses) {
  Case sample = detector(3);
  sample.custom_options["use_regular_nms"] = 1;
  verify_detections(
      sample, {{0, 0, 2, 2, 0, 0.25, 2, 2.25, 4, 4, 6, 6}, {0, 1, 1}, {0.875, 0.75, 0.625}, {3}});
  sample.custom_options["detections_per_class"] = 1;
  verify_detections(sample,
                    {{0, 0, 2, 2, 0, 0.25, 2, 2.25, 0, 0, 0, 0}, {0, 1, 0}, {0.875, 0.75, 0}, {2}});
}

TEST(Detection, DecodesCodesAndKeepsAScoreAtTheThreshold) {
  Case sample = detector(1);
  sample.inputs[0] = f32({1, 4, 5}, {5, -10, 5 * std::log(2), 0, 99});
  sample.inputs[1] = f32({1, 4, 2}, {0, 0, 0, 0, 0.125, 0.125, 0.125, 0});
  verify_detections(sample, {{4, 2, 8, 4}, {0}, {0.125}, {1}});
}

TEST(Detection, BytesRankAsTheirRealValuesDo) {
  constexpr int kAnchors = 300, kColumns = 22;
  std::mt19937 random(3);
  Case sample = detector(40);
  sample.custom_options["num_classes"] = kColumns - 1;
  sample.inputs[0] = i8({1, kAnchors, 4}, random_numbers(random, kAnchors * 4, -50, 50), 0.1F);
  sample.inputs[2] = u8({kAnchors, 4}, random_numbers(random, kAnchors * 4, 20, 90), 0.01F);
  Numbers stored = random_numbers(random, kAnchors * kColumns, 0, 255), reals;
  for (double& score : stored) {
    score = std::floor(std::pow(score / 255, 40) * 255);  // mostly near 0, as real scores are
    reals.push_back(score / 256);
  }
  for (const double regular : {0, 1}) {
    sample.custom_options["use_regular_nms"] = regular;
    sample.inputs[1] = f32({1, kAnchors, kColumns}, reals);
    const std::vector<Numbers> expected = sample.run();
    EXPECT_EQ(expected[3][0], 40);
    EXPECT_TRUE(std::is_sorted(expected[2].rbegin(), expected[2].rend()));
    sample.inputs[1] = u8({1, kAnchors, kColumns}, stored, 1.0F / 256);
    EXPECT_EQ(sample.run(), expected);
    sample.inputs[1] = i8({1, kAnchors, kColumns}, stored, 1.0F / 256, -128);
    for (double& score : sample.inputs[1].numbers) score -= 128;
    EXPECT_EQ(sample.run(), expected);
  }
}

/// The detector's scores, when it is given bytes that are dequantised, if `widened` by way of
/// int16.
Numbers scores_after_dequantize(bool widened) {
  const Case sample = detector(2);
  Net net;
  int stored = net.add(u8({1, 4, 3}, {0, 0, 0, 0, 0, 0, 0, 1, 3, 0, 2, 0}, 0.25F));
  if (widened) stored = net.apply(OpCode::kQuantize, {stored}, i16({1, 4, 3}, {}, 0.125F));
  const int scores = net.apply(OpCode::kDequantize, {stored}, f32({1, 4, 3}));
  const std::vector<int> inputs = {net.add(sample.inputs[0]), scores, net.add(sample.inputs[2])};
  std::vector<int> outputs;
  outputs.reserve(sample.outputs.size());
  for (const Value& output : sample.outputs) outputs.push_back(net.declare(output));
  Operator& op = net.builder.add_operator(OpCode::kCustom, inputs, outputs);
  op.custom_code = sample.custom_code;
  op.custom_options = sample.custom_options;
  return net.run(outputs, Kernels::kFast)[2];
}

TEST(Detection, ReadsThroughDequantize) {
  EXPECT_EQ(scores_after_dequantize(false), (Numbers{0.75, 0.5}));
  EXPECT_EQ(scores_after_dequantize(true), (Numbers{0.75, 0.5}));
}

TEST(Detection, Refusals) {
  Case sample = detector(3);
  sample.custom_options["num_classes"] = 5;
  expect_refused(sample, kBadModel, {"TFLite_Detection_PostProcess", "'t1'", "5 classes"});
  sample = detector(3);
  sample.custom_options.erase("h_scale");
  expect_refused(sample, kBadModel, {"h_scale is missing"});
  sample = detector(3);
  sample.custom_options["nms_iou_threshold"] = 1.5;
  expect_refused(sample, kBadModel, {"nms_iou_threshold is 1.5"});
  sample = detector(3);
  sample.inputs[2].shape = {3, 4};
  expect_refused(sample, kBadModel, {"'t2'", "4x4"});
}

constexpr int kCells = 5, kKeypoints = 17;

/// One row of cells, with a person wholly in the second and a fainter one in the last.
Case two_people() {
  Value heat = f32({1, 1, kCells, kKeypoints});
  for (const double logit : {-9, 2, -9, -9, 0})
    heat.numbers.insert(heat.numbers.end(), kKeypoints, logit);
  Case sample{
      OpCode::kCustom,
      {heat, f32({1, 1, kCells, 34}, {0}), u8({1, 1, kCells, 64}, {7}, 1, 7)},
      {f32({1, 3, kKeypoints, 2}), f32({1, 3, kKeypoints}), f32({1, 3}, {0.880797, 0.5, 0}),
       f32({1}, {2})},
      {},
      kPosenetDecoderOp,
      {{"max_detections", 3}, {"score_threshold", 0.2}, {"stride", 16}, {"nms_radius", 10}}};
  for (const auto& [x, score] : {std::pair{16.0, 0.880797}, {64, 0.5}, {0, 0}})
    for (int k = 0; k < kKeypoints; ++k) {
      sample.outputs[0].numbers.insert(sample.outputs[0].numbers.end(), {0, x});
      sample.outputs[1].numbers.push_back(score);
    }
  return sample;
}

TEST(Posenet, FindsEachPersonOnce) { verify(two_people()); }

TEST(Posenet, AWideRadiusLeavesTheBestPerson) {
  Case sample = two_people();
  sample.custom_options["nms_radius"] = 48;
  expect_near(sample.run()[2], {0.880797, 0, 0}, 1e-5);
}

TEST(Posenet, MasksGoToTheNearestPerson) {
  Case sample = two_people();
  sample.inputs.push_back(f32({1, 1, kCells, 34}, {0}));
  sample.outputs.push_back(f32({1, 3, 1, kCells}, {1, 1, 1, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0}));
  verify(sample);
  sample.inputs[3].numbers = {16};  // three steps of a cell to the right
  EXPECT_EQ(sample.run()[4], (Numbers{0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0}));
}

TEST(Posenet, RefusesOtherSkeletons) {
  Case sample = two_people();
  sample.inputs[2].shape.back() = 32;
  expect_refused(sample, kBadModel, {"PosenetDecoderOp", "'t2'", "1x1x5x64"});
}

}  // namespace
}  // namespace tpu::test
