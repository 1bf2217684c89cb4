#include "tests/plugins/vision/decode/fixtures.h"
#include "tests/support/errors.h"

namespace tpu::vision {
namespace {

using namespace test;
using enum DataType;
using enum OpCode;

// An input of 128x64 has 128 + 32 + 8 cells.
constexpr int kWidth = 128, kHeight = 64, kCells = 168;
constexpr Box kBox{0.5F, 0.25F, 0.75F, 0.75F};
constexpr std::initializer_list<float> kCentre{0.625F, 0.5F, 0.25F, 0.5F};

using Rows = std::map<int, std::vector<float>>;  // by anchor; the rest are zeros

std::vector<float> row(std::vector<float> box, const std::vector<float>& rest) {
  box.insert(box.end(), rest.begin(), rest.end());
  return box;
}

std::vector<float> fill(const Shape& shape, const Rows& rows) {
  const bool rows_first = shape[1] > shape[2];
  std::vector<float> values(static_cast<size_t>(shape[1]) * shape[2]);
  for (const auto& [anchor, columns] : rows) {
    for (size_t c = 0; c < columns.size(); ++c)
      values[rows_first ? anchor * shape[2] + c : c * shape[2] + anchor] = columns[c];
  }
  return values;
}

ModelPtr hidden(const std::vector<Port>& outputs, const std::string& metadata = "") {
  return model_of(opaque_graph(picture(kWidth, kHeight), outputs), {},
                  metadata.empty() ? Files{} : Files{{"metadata.json", metadata}});
}

/// A head whose operators can be seen, with `extras` channels after the classes.
ModelPtr visible(int classes, int extras, bool corners) {
  const Port pair{{1, 2, kCells}}, scores{{1, classes, kCells}};
  GraphBuilder builder = opaque_graph(picture(kWidth, kHeight),
                                      {pair, pair, scores, {{1, std::max(extras, 1), kCells}}});
  const std::vector<int> body = builder.graph().outputs;
  const int anchors = builder.add_constant("", kFloat32, pair.shape, Bytes(8 * kCells));
  std::vector<int> parts{apply(builder, kSub, {anchors, body[0]}, pair),
                         apply(builder, kAdd, {body[1], anchors}, pair)};
  if (!corners)
    parts = {apply(builder, kAdd, parts, pair), apply(builder, kSub, {parts[1], parts[0]}, pair)};
  parts.push_back(apply(builder, kLogistic, {body[2]}, scores));
  if (extras) parts.push_back(body[3]);
  return model_of(builder, {apply(builder, kConcatenation, parts,
                                  {{1, 4 + classes + extras, kCells}}, {.axis = 1})});
}

void expect_the_box(const Result& result, int class_id, float score) {
  ASSERT_EQ(result.objects.size(), 1U);
  EXPECT_EQ(result.objects[0].class_id, class_id);
  EXPECT_NEAR(result.objects[0].score, score, 0.01);
  EXPECT_TRUE(near(result.objects[0].box, kBox));
}

TEST(Yolo, ReadsAnyTypeEitherWayRound) {
  const Port types[] = {{},
                        {{}, kInt8, per_tensor(0.004F, -120)},
                        {{}, kUint8, per_tensor(0.004F, 3)},
                        {{}, kInt16, per_tensor(1e-4F, 0)}};
  for (Port port : types) {
    for (const int classes : {1, 2, 20}) {
      std::vector<float> scores(classes, 0.3F);
      scores.back() = 0.8F;
      for (const Shape& shape :
           {Shape{1, 4 + classes, kCells}, Shape{1, kCells, 4 + classes},
            Shape{1, 3 * kCells, 5 + classes}, Shape{1, 5 + classes, 3 * kCells}}) {
        SCOPED_TRACE(concat(to_string(port.type), " ", tpu::to_string(shape)));
        port.shape = shape;
        const bool v5 = shape[1] > kCells || shape[2] > kCells;
        Bench bench(hidden({port}));
        const std::vector<float> found = row(kCentre, v5 ? row({0.75F}, scores) : scores);
        expect_the_box(bench.decode({fill(shape, {{kCells - 1, found}})}), classes - 1,
                       v5 ? 0.6F : 0.8F);
        EXPECT_EQ(bench.told().fit, Fit::kLetterbox);
        EXPECT_EQ(bench.warns("box-format"), !v5);
      }
    }
  }
}

TEST(Yolo, TellsCornersFromCentresByTheGraph) {
  const Shape shape{1, 6, kCells};
  Bench centres(visible(2, 0, false)), corners(visible(2, 0, true));
  expect_the_box(centres.decode({fill(shape, {{9, row(kCentre, {0, 0.9F})}})}), 1, 0.9F);
  expect_the_box(centres.decode({fill(shape, {{9, {80, 32, 32, 32, 0, 0.9F}}})}), 1, 0.9F);
  expect_the_box(corners.decode({fill(shape, {{9, {0.5F, 0.25F, 0.75F, 0.75F, 0.9F}}})}), 0, 0.9F);
  expect_the_box(corners.decode({fill(shape, {{9, {64, 16, 96, 48, 0.9F}}})}), 0, 0.9F);
  EXPECT_TRUE(centres.told().warnings.empty());
  EXPECT_TRUE(corners.told().warnings.empty());
}

TEST(Yolo, TellsThemByValueOrPropertyWhereTheGraphIsHidden) {
  const Shape shape{1, 5, kCells};
  Rows corners, centres;
  for (int i = 0; i < kCells; ++i) {
    const float x = static_cast<float>(i % 16) / 16;
    corners[i] = {x, x, x + 0.1F, x + 0.1F};
    centres[i] = {x, x, 0.1F, 0.1F};
  }
  corners[50] = {0.5F, 0.25F, 0.75F, 0.75F, 0.9F};
  centres[50] = row(kCentre, {0.9F});
  Bench bench(hidden({{shape}}));
  expect_the_box(bench.decode({fill(shape, corners)}), 0, 0.9F);
  expect_the_box(bench.decode({fill(shape, centres)}), 0, 0.9F);

  Bench told(hidden({{shape}}), {.box_format = BoxFormat::kCornersInPixels});
  expect_the_box(told.decode({fill(shape, {{0, {64, 16, 96, 48, 0.9F}}})}), 0, 0.9F);
  EXPECT_TRUE(told.told().warnings.empty());
}

TEST(Yolo, SuppressesWithinEachClass) {
  const Shape shape{1, 6, kCells};
  const std::vector<float> values = fill(shape, {{3, {0.63F, 0.5F, 0.25F, 0.5F, 0.8F, 0}},
                                                 {2, row(kCentre, {0.8F, 0})},
                                                 {4, row(kCentre, {0.1F, 0.7F})},
                                                 {5, {0.1F, 0.1F, 0.1F, 0.1F, 0.2F, 0}}});
  Bench bench(visible(2, 0, false));
  const Result result = bench.decode({values});
  ASSERT_EQ(result.objects.size(), 2U);
  EXPECT_TRUE(near(result.objects[0].box, kBox, 1e-6F)) << "the lower anchor wins a tie";
  EXPECT_EQ(result.candidates.size(), 1U);
  EXPECT_EQ(bench.decode({values}, {.iou_threshold = 0.99F}).objects.size(), 3U);
  expect_the_box(bench.decode({values}, {.max_detections = 1}), 0, 0.8F);
  expect_the_box(bench.decode({values}, {.classes = {1}}), 1, 0.7F);
  const Result placed = bench.decode({values}, {}, {.scale_x = 2, .offset_x = -0.5F});
  EXPECT_TRUE(near(placed.objects.at(0).box, {0.5F, 0.25F, 1, 0.75F}));
  EXPECT_TRUE(placed.candidates.empty()) << "it lies in the letterbox's bar";
}

TEST(Yolo, ReadsAnEndToEndList) {
  for (const int rows : {300, 20}) {
    const Shape shape{1, rows, 6};
    Bench bench(hidden({{shape}}));
    expect_the_box(bench.decode({fill(shape, {{0, {64, 16, 96, 48, 0.9F, 57}}})}), 57, 0.9F);
    const std::vector<float> same{0.5F, 0.25F, 0.75F, 0.75F, 0.9F, 3};
    EXPECT_EQ(bench.decode({fill(shape, {{0, same}, {1, same}})}).objects.size(), 2U);
  }
}

TEST(Yolo, ReadsBoxesAndScoresFromTwoOutputs) {
  const Port boxes{{1, kCells, 4}}, scores{{1, kCells, 3}, kInt8, per_tensor(1.0F / 256, -128)};
  Bench bench(hidden({scores, boxes}));
  expect_the_box(
      bench.decode({fill(scores.shape, {{7, {0, 0, 0.9F}}}), fill(boxes.shape, {{7, kCentre}})}), 2,
      0.9F);
}

TEST(Yolo, TakesObjectnessFromTheLabelCount) {
  const Shape shape{1, kCells, 7};
  const std::vector<float> values = fill(shape, {{7, row(kCentre, {1, 0, 0.7F})}});
  expect_the_box(Bench(hidden({{shape}}), {}, "a\nb\n").decode({values}), 1, 0.7F);
  expect_the_box(Bench(hidden({{shape}}), {}, "a\nb\nc\n").decode({values}), 0, 1);
  EXPECT_TRUE(Bench(hidden({{shape}})).warns("labels-file"));
}

TEST(Yolo, NeedsTheTaskWhereTheAnchorsFitNoGrid) {
  const Shape shape{1, 7, 1000};
  EXPECT_EQ(Bench(hidden({{shape}})).told().task, Task::kRaw);
  EXPECT_TRUE(Bench(hidden({{shape}})).warns("task=detect"));
  expect_the_box(Bench(hidden({{shape}}), {.task = Task::kDetect})
                     .decode({fill(shape, {{7, row(kCentre, {0, 0.7F})}})}),
                 1, 0.7F);
}

TEST(Yolo, DecodesPoseExports) {
  const Shape shape{1, 56, kCells};
  for (const ModelPtr& model :
       {visible(1, 51, false), hidden({{shape}}),
        hidden({{shape}}, R"({"task": "pose", "names": {"0": "person"}})")}) {
    for (const std::vector<float>& point :
         {std::vector{0.5F, 0.25F, 0.99F}, std::vector{64.0F, 16.0F, 0.99F}}) {
      std::vector<float> found = row(kCentre, {0.7F});
      for (int i = 0; i < 17; ++i) found = row(found, point);
      const Result result = Bench(model).decode({fill(shape, {{7, found}})});
      expect_the_box(result, 0, 0.7F);
      EXPECT_EQ(result.task, Task::kPose);
      EXPECT_EQ(result.objects.at(0).label, "person");
      EXPECT_FLOAT_EQ(result.objects.at(0).keypoints.at(16).x, 0.5F);
      EXPECT_FLOAT_EQ(result.objects.at(0).keypoints.at(16).y, 0.25F);
      EXPECT_TRUE(Bench(model, {.task = Task::kDetect})
                      .decode({fill(shape, {{7, found}})})
                      .objects.at(0)
                      .keypoints.empty());
    }
  }
}

TEST(Yolo, ReadsKeypointsOfOtherShapes) {
  const Shape shape{1, 12, kCells};
  const std::vector<float> values =
      fill(shape, {{7, row(kCentre, {0, 0.7F, 0.9F, 0.9F, 0.9F, 0.9F, 0.1F, 0.2F})}});
  const Result stated =
      Bench(hidden({{shape}}, R"({"task": "pose", "kpt_shape": [3, 2], "names": ["a", "b"]})"))
          .decode({values});
  expect_the_box(stated, 1, 0.7F);
  EXPECT_FLOAT_EQ(stated.objects.at(0).keypoints.at(2).y, 0.2F);

  Bench unstated(visible(2, 6, false));
  expect_the_box(unstated.decode({values}), 1, 0.7F);
  EXPECT_TRUE(unstated.warns("task=pose"));
}

TEST(Yolo, DecodesOnlyTheBoxesOfMaskExports) {
  const Shape shape{1, 4 + 2 + 32, kCells};
  const Port prototypes{{1, kHeight / 4, kWidth / 4, 32}};
  const ModelPtr model = hidden({{shape}, prototypes});
  Bench bench(model);
  expect_the_box(bench.decode({fill(
                     shape, {{7, row(kCentre, {0, 0.7F, 3, 3})}, {90, row(kCentre, {0, 0, 2})}})}),
                 1, 0.7F);
  EXPECT_TRUE(bench.warns("mask"));
  EXPECT_TRUE(fails_with([&] { Bench(model, {.task = Task::kSegment}); }, ErrorCode::kUnsupported,
                         {"mask", "task=detect"}));
}

TEST(Yolo, RefusesOrientedBoxesByName) {
  const ModelPtr models[] = {
      visible(15, 1, false), hidden({{{1, 7, kCells}}}, R"({"task": "obb", "names": ["a", "b"]})"),
      hidden({{{1, 20, kCells}, kInt8, per_tensor(0.0118F, -66)}}), hidden({{{1, 300, 7}}})};
  for (const ModelPtr& model : models) {
    EXPECT_TRUE(
        fails_with([&] { Bench{model}; }, ErrorCode::kUnsupported, {"oriented-box", "task=raw"}));
    EXPECT_EQ(Bench(model, {.task = Task::kRaw}).told().task, Task::kRaw);
  }
}

TEST(Yolo, WarnsOfScoresThatTheQuantisationShowsToBeWrong) {
  EXPECT_TRUE(
      Bench(hidden({{{1, 7, kCells}, kInt8, per_tensor(0.5F, -128)}})).warns("steps of 0.5"));
  EXPECT_TRUE(Bench(hidden({{{1, 7, kCells}, kInt8, per_tensor(0.1F, 40)}})).warns("sigmoid"));
}

TEST(Yolo, WarnsOfLabelsThatDoNotFit) {
  EXPECT_TRUE(Bench(visible(3, 0, false), {}, "a\nb\n").warns("2 labels but the model has 3"));
  EXPECT_TRUE(
      Bench(hidden({{{1, 9, kCells}}}), {}, "a\nb\n").warns("2 labels but the model has 5"));
  EXPECT_TRUE(Bench(hidden({{{1, 7, kCells}}}), {}, "a\nb\n").warns("labels are missing"));
}

}  // namespace
}  // namespace tpu::vision
