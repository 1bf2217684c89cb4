// Made-up models of each family but YOLO, and how any model's input is normalised.
#include <cmath>

#include "tests/plugins/vision/decode/fixtures.h"
#include "tests/support/errors.h"
#include "tests/support/tiny_models.h"

namespace tpu::vision {
namespace {

using namespace test;
using enum DataType;

ModelPtr opaque(const std::vector<Port>& outputs, const Port& input = picture(8, 8)) {
  return model_of(opaque_graph(input, outputs));
}

Port probabilities(int classes, DataType type = kUint8) {
  return {{1, classes}, type, per_tensor(1.0F / 256, type == kInt8 ? -128 : 0)};
}

std::vector<int> ids_of(const std::vector<ClassScore>& classes) {
  std::vector<int> ids;
  ids.reserve(classes.size());
  for (const ClassScore& entry : classes) ids.push_back(entry.class_id);
  return ids;
}

TEST(Classifier, ReportsItsTopKWhateverTheThreshold) {
  for (const DataType type : {kUint8, kInt8}) {
    Bench bench(opaque({probabilities(100, type)}));
    std::vector<float> scores(100);
    scores[99] = 0.25F, scores[40] = scores[7] = 0.125F, scores[60] = 0.0625F;
    const Result result = bench.decode({scores}, {.threshold = 0.9F});
    EXPECT_EQ(ids_of(result.classes), (std::vector{99, 7, 40}));
    EXPECT_EQ(result.classes[0].score, 0.25F);
    EXPECT_EQ(result.classes[0].label, "99");
    EXPECT_EQ(ids_of(bench.decode({scores}, {.classes = {3, 60}}).classes), (std::vector{60, 3}));
    EXPECT_EQ(bench.decode({scores}, {.top_k = 500}).classes.size(), 100U);
    EXPECT_TRUE(bench.told().warnings.empty());
  }
}

TEST(Classifier, TurnsLogitsIntoProbabilities) {
  for (const Port& port : {Port{{1, 3}}, Port{{1, 1, 1, 3}, kInt8, per_tensor(0.125F, 5)}}) {
    Bench bench(opaque({port}));
    const Result result = bench.decode({{-1, 2, 1}});
    EXPECT_EQ(ids_of(result.classes), (std::vector{1, 2, 0}));
    EXPECT_NEAR(result.classes[0].score, 0.7054, 1e-3);
    EXPECT_TRUE(bench.warns("task=raw"));
    EXPECT_TRUE(Bench(opaque({port}), {.task = Task::kClassify}).told().warnings.empty());
  }
  EXPECT_FLOAT_EQ(Bench(opaque({{{1, 2}}})).decode({{0.1F, 0.9F}}).classes[0].score, 0.9F);
}

TEST(Classifier, IsNotMadeOfLogitsWhoseScaleOverflows) {
  EXPECT_EQ(Bench(opaque({{{1, 3}, kUint8, per_tensor(1e38F, 0)}})).told().task, Task::kRaw);
}

TEST(Classifier, ReadsOneSigmoidAsTwoClassesIfThereAreTwoLabels) {
  const Result result = Bench(opaque({probabilities(1)}), {}, "cat\ndog\n").decode({{0.25F}});
  ASSERT_EQ(result.classes.size(), 2U);
  EXPECT_EQ(result.classes[0].label, "cat");
  EXPECT_EQ(result.classes[0].score, 0.75F);
}

TEST(Ssd, AloneTakesAFramesNearestPixelsWhenOffered) {
  Bytes stripes(size_t{16} * 16), tensor(size_t{8} * 8 * 3);
  for (size_t i = 1; i < stripes.size(); i += 2) stripes[i] = 255;
  const Frame frame{{PixelFormat::kGray8, 16, 16}, {stripes.data()}, {16}};
  const auto first_byte = [&](const std::vector<Port>& outputs, bool nearest) {
    Bench bench(opaque(outputs, {{1, 8, 8, 3}, kUint8, per_tensor(1.0F / 128, 128)}));
    bench.analyzer().make_scaler(frame.format, false, Fit::kAuto, nearest).scale(frame, tensor);
    return tensor[0];
  };
  const std::vector<Port> ssd{{{1, 4, 4}}, {{1, 4}}, {{1, 4}}, {{1}}};
  EXPECT_EQ(first_byte(ssd, true), 255);
  EXPECT_EQ(first_byte(ssd, false), 128);
  EXPECT_EQ(first_byte({probabilities(5)}, true), 128);
}

TEST(Ssd, ReadsEitherOrderOfOutputs) {
  const std::vector<float> boxes{0.1F, 0.2F, 0.3F, 0.4F, -0.1F, 0.5F, 0.6F, 1.2F,
                                 0,    0,    1,    1,    0,     0,    1,    1};
  const std::vector<float> classes{5, 2, 1, 1}, scores{0.6F, 0.9F, 0.2F, 0.99F}, count{3};
  for (const std::string_view op : {kDetectionPostProcessOp, std::string_view("opaque")}) {
    const GraphBuilder builder =
        opaque_graph(picture(8, 8), {{{1, 4, 4}}, {{1, 4}}, {{1, 4}}, {{1}}}, op);
    const std::vector<int>& out = builder.graph().outputs;
    Bench first(model_of(builder)), second(model_of(builder, {out[2], out[0], out[3], out[1]}));
    for (const Result& result : {first.decode({boxes, classes, scores, count}),
                                 second.decode({scores, boxes, count, classes})}) {
      ASSERT_EQ(result.objects.size(), 2U);
      EXPECT_EQ(result.objects[0].class_id, 2);
      EXPECT_TRUE(near(result.objects[0].box, {0.5F, 0, 1, 0.6F}));
      EXPECT_TRUE(near(result.objects[1].box, {0.2F, 0.1F, 0.4F, 0.3F}));
      ASSERT_EQ(result.candidates.size(), 1U);
      EXPECT_EQ(result.candidates[0].label, "1");
    }
    EXPECT_EQ(first.decode({boxes, classes, scores, count}, {.max_detections = 1}).objects.size(),
              1U);
    EXPECT_EQ(first.decode({boxes, classes, scores, count}, {.max_detections = 1, .classes = {5}})
                  .objects.at(0)
                  .class_id,
              5);
  }
}

TEST(Ssd, DropsNonsense) {
  Bench bench(opaque({{{1, 3, 4}}, {{1, 3}}, {{1, 3}}, {{1}}}));
  const std::vector<float> boxes{NAN, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1};
  EXPECT_TRUE(bench.decode({boxes, {0, 1e30F, 0}, {1, 1, NAN}, {9000}}).objects.empty());
  EXPECT_TRUE(bench.decode({boxes, {0, 0, 0}, {1, 1, 1}, {NAN}}).objects.empty());
}

TEST(Ssd, KnowsItsClassCountFromTheOperator) {
  const ModelPtr model = Model::from_bytes(tiny_detector(), "detector");
  EXPECT_TRUE(Bench(model, {}, "red\ngreen\nblue\n").told().warnings.empty());
  EXPECT_TRUE(Bench(model, {}, "red\ngreen\n").warns("2 labels but the model has 3 classes"));
  Bench padded(model, {}, "???\nred\ngreen\nblue\n");
  EXPECT_EQ(padded.analyzer().parse_classes("red"), std::vector{0});
  EXPECT_TRUE(padded.warns("left out"));
}

TEST(MoveNet, ReadsOnePoseOrSix) {
  std::vector<float> pose;
  for (int i = 0; i < 17; ++i)
    pose.insert(pose.end(), {0.1F + 0.04F * i, 0.3F + 0.01F * i, i < 7 ? 0.8F : 0.01F});
  const Result one = Bench(opaque({{{1, 1, 17, 3}}})).decode({pose});
  EXPECT_EQ(one.task, Task::kPose);
  ASSERT_EQ(one.objects.size(), 1U);
  EXPECT_EQ(one.objects[0].label, "person");
  EXPECT_FLOAT_EQ(one.objects[0].keypoints.at(16).x, 0.46F);
  EXPECT_TRUE(near(one.objects[0].box, {0.29F, 0.09F, 0.37F, 0.35F}));

  std::vector<float> six(6 * 56);
  pose.insert(pose.end(), {0.1F, 0.2F, 0.8F, 0.5F, 0.7F});
  std::copy(pose.begin(), pose.end(), six.begin() + 2 * 56);
  const Result many = Bench(opaque({{{1, 6, 56}}})).decode({six});
  ASSERT_EQ(many.objects.size(), 1U);
  EXPECT_TRUE(near(many.objects[0].box, {0.2F, 0.1F, 0.5F, 0.8F}));
  EXPECT_FLOAT_EQ(many.objects[0].keypoints.at(0).y, 0.1F);
}

TEST(PoseNet, TurnsPixelsIntoFractions) {
  Bench bench(model_of(opaque_graph(picture(200, 100), {{}, {}, {}, {}}, kPosenetDecoderOp)));
  const Result result = bench.decode(
      {std::vector<float>(136, 50), std::vector<float>(68, 0.7F), {0.8F, 0.9F, 0, 0}, {1}});
  ASSERT_EQ(result.objects.size(), 1U);
  EXPECT_FLOAT_EQ(result.objects[0].score, 0.8F);
  EXPECT_FLOAT_EQ(result.objects[0].keypoints.at(3).x, 0.25F);
  EXPECT_FLOAT_EQ(result.objects[0].keypoints.at(3).y, 0.5F);
}

TEST(Segmentation, ReadsClassNumbersAndScores) {
  const std::vector<uint8_t> classes{0, 0, 0, 0, 4, 4, 1, 0};
  std::vector<float> last(40, -3), first(40, -3);
  for (size_t i = 0; i < classes.size(); ++i)
    last[i * 5 + classes[i]] = first[classes[i] * 8 + i] = 5;
  const std::vector<float> numbers(classes.begin(), classes.end());
  const std::pair<Port, std::vector<float>> cases[] = {
      {{{1, 2, 4}, kInt64}, numbers},
      {{{1, 2, 4, 1}, kInt32}, numbers},
      {{{1, 2, 4, 5}}, last},
      {{{1, 2, 4, 5}, kInt8, per_tensor(0.1F, 0)}, last},
      {{{1, 5, 2, 4}}, first}};
  for (const auto& [port, values] : cases) {
    Bench bench(opaque({port}, picture(8, 4)));
    const Result result = bench.decode({values});
    EXPECT_EQ(result.mask.classes, classes) << tpu::to_string(port.shape);
    EXPECT_EQ(result.mask.width, 4);
    ASSERT_EQ(result.areas.size(), 3U);
    EXPECT_EQ(result.areas[1].class_id, 4);
    EXPECT_FLOAT_EQ(result.areas[1].area, 0.25F);
    EXPECT_EQ(bench.decode({values}, {.classes = {1}}).areas.size(), 1U);
  }
}

TEST(Segmentation, LeavesTheBarsOfALetterboxOutOfTheAreas) {
  Bench bench(opaque({{{1, 4, 2}, kInt64}}, picture(2, 4)));
  const Result result =
      bench.decode({{9, 9, 1, 1, 1, 0, 9, 9}}, {}, {.scale_y = 2, .offset_y = -0.5F});
  ASSERT_EQ(result.areas.size(), 2U);
  EXPECT_FLOAT_EQ(result.areas[0].area, 0.75F);
}

TEST(Segmentation, NeedsToBeToldWhereTheOutputMayBeAPicture) {
  const ModelPtr grey = opaque({{{1, 2, 2, 1}, kUint8, per_tensor(1.0F / 255, 0)}}, picture(2, 2));
  EXPECT_EQ(Bench(grey).told().task, Task::kRaw);
  EXPECT_TRUE(Bench(grey).warns("task=segment"));
  const Result result = Bench(grey, {.task = Task::kSegment}).decode({{0.1F, 0.9F, 0.6F, 0.4F}});
  EXPECT_EQ(result.mask.classes, (Bytes{0, 1, 1, 0}));
}

TEST(Filter, IsKnownByAnOutputThatIsStoredAsItsInputIs) {
  for (const int channels : {1, 3}) {
    for (const int factor : {1, 2, 3}) {
      Port input = picture(96, 48), output = picture(96 / factor, 48 / factor);
      input.shape[3] = output.shape[3] = channels;
      const Bench bench(opaque({output}, input));
      EXPECT_EQ(bench.told().task, Task::kRaw);
      EXPECT_EQ(bench.told().family, "image filter");
      EXPECT_EQ(bench.told().warnings, std::vector<std::string>{});
      EXPECT_EQ(Bench(opaque({output}, input), {.task = Task::kSegment}).told().task,
                Task::kSegment);
    }
  }
}

TEST(Analyzer, HandsOverTheTensorsOfAnyOtherModel) {
  Bench bench(opaque({{{1, 2}, kUint8}, {{3}, kInt8}}, {{1, 5}}));
  const Result result = bench.decode({{1, 2}, {3, 4, -1}});
  EXPECT_EQ(result.task, Task::kRaw);
  EXPECT_EQ(result.tensors.at(1).bytes, (Bytes{3, 4, 255}));
  EXPECT_TRUE(fails_with(
      [&] {
        bench.analyzer().make_scaler({PixelFormat::kRgb, 8, 8}, false);
      },
      ErrorCode::kUnsupported, {"1x5", "picture"}));
  EXPECT_EQ(Bench(opaque({probabilities(3)}), {.task = Task::kRaw}).told().task, Task::kRaw);
}

TEST(Analyzer, RefusesATaskThatTheGraphCannotServe) {
  for (const Task task : {Task::kDetect, Task::kPose, Task::kSegment}) {
    EXPECT_TRUE(fails_with([&] { Bench(opaque({probabilities(3)}), {.task = task}); },
                           ErrorCode::kInvalidArgument, {to_string(task), "1x3", "task=auto"}));
  }
}

/// The input tensor's first element, for a frame of one grey.
float stored_for(Bench& bench, DataType type, uint8_t grey) {
  Bytes pixels(64, grey);
  std::vector<float> tensor(64 * 64 * 3);
  const Frame frame{{PixelFormat::kGray8, 8, 8}, {pixels.data()}, {8}};
  auto* bytes = reinterpret_cast<uint8_t*>(tensor.data());
  bench.analyzer()
      .make_scaler(frame.format, false)
      .scale(frame, {bytes, tensor.size() * element_size(type)});
  return type == kFloat32 ? tensor[0]
         : type == kInt8  ? static_cast<float>(static_cast<int8_t>(*bytes))
                          : static_cast<float>(*bytes);
}

TEST(Input, IsNormalisedByTheFamilyAndTheQuantisation) {
  const std::vector<Port> classifier{probabilities(3)}, yolo{{{1, 252, 7}}},
      movenet{{{1, 1, 17, 3}}};
  const std::vector<Port> ssd{{{1, 3, 4}}, {{1, 3}}, {{1, 3}}, {{1}}};
  const struct {
    std::vector<Port> outputs;
    DataType type;
    Quantization quantization;
    float black, white;
    bool guessed;
    InputRange chosen;
  } cases[] = {
      {classifier, kUint8, per_tensor(1.0F / 128, 128), 0, 255},
      {classifier, kUint8, per_tensor(1.0F / 128, 127), 0, 255},
      {classifier, kUint8, {}, 0, 255},
      {classifier, kInt8, per_tensor(1, -128), -128, 127},
      {classifier, kInt8, per_tensor(0.018658448F, -14), -128, 107},  // ImageNet's red
      {classifier, kUint8, per_tensor(0.3F, 40), 0, 255, true},
      {classifier, kFloat32, {}, 0, 1, true},
      {classifier, kFloat32, {}, -1, 1, false, InputRange::kMinusOneToOne},
      {yolo, kInt8, per_tensor(0.018658448F, -14), -14, 40},
      {yolo, kUint8, per_tensor(1, 0), 0, 255},
      {yolo, kFloat32, {}, 0, 1},
      {ssd, kFloat32, {}, -1, 1},
      {movenet, kFloat32, {}, 0, 255},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(&each - cases);
    Bench bench(opaque(each.outputs, {{1, 64, 64, 3}, each.type, each.quantization}),
                {.input_range = each.chosen});
    EXPECT_NEAR(stored_for(bench, each.type, 0), each.black, 1e-3);
    EXPECT_NEAR(stored_for(bench, each.type, 255), each.white, 1e-3);
    EXPECT_EQ(bench.warns("input-range"), each.guessed);
  }
}

TEST(Input, OfFloatsTakesItsRangeFromTheQuantizeAfterIt) {
  GraphBuilder builder;
  const int image = builder.add_input("", kFloat32, {1, 64, 64, 3});
  builder.mark_output(apply(builder, OpCode::kQuantize, {image},
                            {{1, 64, 64, 3}, kInt8, per_tensor(1 / 127.5F, -1)}));
  Bench bench(model_of(builder));
  EXPECT_NEAR(stored_for(bench, kFloat32, 0), -1, 1e-3);
}

}  // namespace
}  // namespace tpu::vision
