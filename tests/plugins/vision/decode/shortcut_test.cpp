// Decoding from the chip's own bytes gives what the host's operators give, and skips them.
#include <algorithm>
#include <random>

#include "plugins/vision/decode/byte_search.h"
#include "plugins/vision/decode/decoder.h"
#include "tests/plugins/vision/decode/fixtures.h"
#include "tests/support/corpus.h"

namespace tpu::vision {
namespace {

using namespace test;
using enum DataType;
using enum OpCode;
using Wire = ChipOutputs::Wire;

TEST(ByteSearch, FindsWhatALoopFinds) {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    const uint8_t flip = random() % 2 ? 0x80 : 0, limit = random() % 256;
    Bytes bytes(random() % 140);
    for (uint8_t& byte : bytes)
      byte = (random() % 40 == 0 || limit == 0 ? random() : random() % limit) ^ flip;
    size_t first = 0;
    while (first < bytes.size() && (bytes[first] ^ flip) < limit) ++first;
    ASSERT_EQ(first_at_least(bytes, flip, limit), first);

    RowSearch search;
    search.start(1);
    search.look_along_rows(bytes.data(), std::array{uint32_t{0}}, bytes.size(), flip, limit);
    ASSERT_EQ(search.found_rows().empty(), first == bytes.size());
    const auto level = [flip](uint8_t byte) { return byte ^ flip; };
    ASSERT_EQ(bytes.begin() + first_highest(bytes, flip),
              std::ranges::max_element(bytes, {}, level));
  }
}

TEST(ByteSearch, FindsTheSameRowsWhetherMostAreNearZeroOrNot) {
  constexpr uint32_t kWidth = 37, kRows = 200;
  for (const unsigned usual : {4, 100}) {
    std::mt19937 random(usual);
    Bytes bytes(kWidth * kRows);
    for (uint8_t& byte : bytes) byte = random() % usual;
    std::vector<uint32_t> starts(kRows);
    std::vector<int> high;
    for (uint32_t row = 0; row < kRows; ++row) starts[row] = row * kWidth;
    for (uint32_t row = 0; row < kRows; row += 5) {
      bytes[starts[row] + row % kWidth] = 100;
      high.push_back(static_cast<int>(row));
    }
    RowSearch search;
    search.start(kRows);
    search.look_along_rows(bytes.data(), starts, kWidth, 0, 100);
    EXPECT_EQ(search.found_rows(), high);
  }
}

TEST(ByteSearch, SeesEveryByteOfARowAndNoneBesideIt) {
  for (uint32_t start = 4; start < 8; ++start) {
    for (uint32_t width = 1; width < 100; ++width) {
      for (uint32_t high = 0; high < start + width + 4; ++high) {
        Bytes bytes(start + width + 4);
        bytes[high] = 26;
        RowSearch search;
        search.start(1);
        search.look_along_rows(bytes.data(), std::array{start}, width, 0, 26);
        ASSERT_EQ(!search.found_rows().empty(), high >= start && high < start + width)
            << start << " " << width << " " << high;
      }
    }
  }
}

/// Every object and candidate, to the last bit.
std::vector<std::array<float, 6>> numbers_of(const Result& result) {
  std::vector<std::array<float, 6>> numbers;
  for (const auto* list : {&result.objects, &result.candidates}) {
    for (const Object& o : *list) {
      numbers.push_back({static_cast<float>(o.class_id), o.score, o.box.left, o.box.top,
                         o.box.right, o.box.bottom});
    }
  }
  return numbers;
}

/// Says whether the host's operators were skipped at the usual thresholds.
bool compare_paths(const Graph& graph, const std::vector<Bytes>& chip_outputs,
                   const TensorFormat& picture, Reading (*read)(const ModelFacts&),
                   Wire wire = Wire::kTiled, const std::vector<int>& classes = {}) {
  static const ModelPtr unused = model_of(opaque_graph({{1}}, {{{1}}}));
  const Reading reading = read({*unused, graph, graph, {}, picture, {}, {}});
  ChipOutputs general(graph, chip_outputs, Wire::kNone), direct(graph, chip_outputs, wire);
  bool skipped = false;
  for (const float floor : {0.1F, 0.5F, 0.06F, 0.1F, 0.0F}) {
    if (floor == 0) skipped = !direct.ran();
    if (floor == 0 && picture.width > 300) break;  // every anchor of a large model takes long
    const DecodeSettings settings{
        .threshold = 0.5F, .candidate_threshold = floor, .classes = classes};
    Result expected, found;
    reading.decoder->decode(general, {}, settings, expected);
    reading.decoder->decode(direct, {}, settings, found);
    EXPECT_EQ(numbers_of(found), numbers_of(expected)) << floor;
    EXPECT_FALSE(numbers_of(expected).empty()) << floor;
  }
  return skipped;
}

TEST(Shortcut, EqualsTheGeneralPathOnRealModels) {
  REQUIRE_CORPUS();
  const struct {
    std::string model, image;
    int size, outputs;
  } cases[] = {{"mobilenet_ssd_v2_coco_quant_postprocess", "kite_and_cold", 300, 2},
               {"yolov8n_320_full_integer_quant", "highway_frame165", 320, 3},
               {"scrypted_yolov9t_relu_320", "pets", 320, 3},
               {"scrypted_yolov10n_320", "pets", 320, 3}};
  for (const auto& each : cases) {
    SCOPED_TRACE(each.model);
    std::vector<Bytes> chip_outputs(each.outputs);
    for (int i = 0; i < each.outputs; ++i) {
      chip_outputs[i] =
          corpus_bytes(concat("reference/", each.model, "/", each.image, ".tpu_output", i, ".bin"));
    }
    const ModelPtr model = corpus_model(each.model + "_edgetpu");
    const auto read = each.outputs == 2 ? read_ssd : read_yolo;
    EXPECT_TRUE(compare_paths(model->graph(), chip_outputs, {each.size, each.size}, read));
    if (each.outputs == 2) continue;  // see AnSsdIsSearchedOnlyForWantedOrTaughtClasses
    EXPECT_TRUE(compare_paths(model->graph(), chip_outputs, {each.size, each.size}, read,
                              Wire::kTiled, {2, 16, 79}));
  }
}

/// Low bytes, with one in `rarity` of any size.
std::vector<Bytes> noise_for(const Graph& graph, unsigned rarity) {
  std::mt19937 random(2);
  std::vector<Bytes> outputs;
  for (const int index : graph.operators[0].outputs) {
    const Tensor& tensor = graph.tensors[index];
    for (uint8_t& byte : outputs.emplace_back(tensor.bytes())) {
      byte = (random() % rarity == 0 ? random() : random() % 6) ^ (tensor.type == kInt8 ? 0x80 : 0);
    }
  }
  return outputs;
}

TEST(Shortcut, FollowsYoloV5ThroughItsThreeAnchorsToACell) {
  REQUIRE_CORPUS();
  const ModelPtr model = corpus_model("yolov5n-int8_edgetpu");
  std::vector<Bytes> noise = noise_for(model->graph(), 400);
  std::mt19937 random(3);
  for (Bytes& bytes : noise) {
    for (int i = 0; i < 20; ++i) {
      uint8_t* anchor = &bytes[random() % (bytes.size() / 85) * 85];
      for (int c = 0; c < 85; ++c) anchor[c] = (c == 4 ? 250 : 100 + random() % 130) ^ 0x80;
    }
  }
  EXPECT_TRUE(compare_paths(model->graph(), noise, {640, 640}, read_yolo));
}

int integers(GraphBuilder& builder, const Shape& values) {
  return builder.add_constant("", kInt32, {static_cast<int32_t>(values.size())}, bytes_of(values));
}

/// A head of corners and three classes for 32x32, as the compiler leaves one: 16 anchors come with
/// their channels last, and 4 with them first. If `mixed`, a softmax runs across the anchors.
Graph small_head(GraphBuilder& builder, bool mixed) {
  const auto logits = [](Shape shape) {
    return Port{std::move(shape), kInt8, per_tensor(0.05F, 0)};
  };
  const auto unit = [](int rows) {
    return Port{{1, rows, 20}, kInt8, per_tensor(1.0F / 256, -128)};
  };
  builder = opaque_graph(picture(32, 32), {logits({1, 4, 4, 7}), logits({1, 7, 4})}, kEdgeTpuOp);
  const std::vector<int> chip = builder.graph().outputs;
  int fine =
      apply(builder, kTranspose, {chip[0], integers(builder, {0, 3, 1, 2})}, logits({1, 7, 4, 4}));
  fine = apply(builder, kReshape, {fine, integers(builder, {1, 7, 16})}, logits({1, 7, 16}));
  const int all = apply(builder, kConcatenation, {fine, chip[1]}, logits({1, 7, 20}), {.axis = -1});
  const auto squash = [&](OpCode code, int first, int rows) {
    const int slice =
        apply(builder, kStridedSlice,
              {all, integers(builder, {0, first, 0}), integers(builder, {1, first + rows, 20}),
               integers(builder, {1, 1, 1})},
              logits({1, rows, 20}));
    return apply(builder, code, {slice}, unit(rows));
  };
  std::vector<float> centres(40);
  for (size_t i = 0; i < centres.size(); ++i) centres[i] = static_cast<float>(i * 7 % 19 + 1) / 21;
  const Port pair = unit(2);
  const int anchors =
      builder.add_constant("", kInt8, pair.shape,
                           encode({"", kInt8, {}, pair.quantization}, centres), pair.quantization);
  const int output = apply(
      builder, kConcatenation,
      {apply(builder, kSub, {anchors, squash(mixed ? kSoftmax : kLogistic, 0, 2)}, pair),
       apply(builder, kAdd, {anchors, squash(kLogistic, 2, 2)}, pair), squash(kLogistic, 4, 3)},
      unit(7), {.axis = 1});
  Graph graph = builder.graph();
  graph.outputs = {output};
  return graph;
}

TEST(Shortcut, TakesAYoloHeadByItsStructureOrFallsBack) {
  GraphBuilder builder;
  const Graph plain = small_head(builder, false);
  EXPECT_TRUE(compare_paths(plain, noise_for(plain, 3), {32, 32}, read_yolo));
  EXPECT_FALSE(compare_paths(plain, noise_for(plain, 3), {32, 32}, read_yolo, Wire::kCutPixels));
  const Graph mixed = small_head(builder, true);
  EXPECT_FALSE(compare_paths(mixed, noise_for(mixed, 3), {32, 32}, read_yolo));
}

/// It has 900 anchors, and scores a background and 40 classes.
Graph small_ssd(GraphBuilder& builder, double regular) {
  constexpr int kAnchors = 900;
  const Port codes{{1, kAnchors, 4}, kInt8, per_tensor(0.02F, -100)};
  const Port scores{{1, kAnchors, 41}, kInt8, per_tensor(1.0F / 256, -128)};
  std::vector<float> anchors;
  for (int i = 0; i < kAnchors; ++i)
    anchors.insert(anchors.end(),
                   {static_cast<float>(i % 5) / 5, static_cast<float>(i % 7) / 7, 0.3F, 0.3F});
  builder = opaque_graph(picture(32, 32), {codes, scores}, kEdgeTpuOp);
  const std::vector<int> chip = builder.graph().outputs;
  const std::vector<int> inputs{
      apply(builder, kDequantize, {chip[0]}, {codes.shape}),
      apply(builder, kDequantize, {chip[1]}, {scores.shape}),
      builder.add_constant("", kFloat32, {kAnchors, 4}, bytes_of(anchors))};
  std::vector<int> outputs;
  for (const Shape& shape : {Shape{1, 30, 4}, Shape{1, 30}, Shape{1, 30}, Shape{1}})
    outputs.push_back(builder.add_tensor("", kFloat32, shape));
  Operator& op = builder.add_operator(kCustom, inputs, outputs);
  op.custom_code = kDetectionPostProcessOp;
  op.custom_options = {{"max_detections", 30},
                       {"max_classes_per_detection", 1},
                       {"num_classes", 40},
                       {"use_regular_nms", regular},
                       {"nms_score_threshold", -20},
                       {"nms_iou_threshold", 0.6},
                       {"y_scale", 10},
                       {"x_scale", 10},
                       {"h_scale", 5},
                       {"w_scale", 5}};
  Graph graph = builder.graph();
  graph.outputs = outputs;
  return graph;
}

TEST(Shortcut, AnSsdIsSearchedOnlyForWantedOrTaughtClasses) {
  GraphBuilder builder;
  const Graph graph = small_ssd(builder, 0);
  const ModelPtr unused = model_of(opaque_graph({{1}}, {{{1}}}));
  // Class 20 is everywhere, which is too much for the shortcut. The three others are better.
  std::vector<Bytes> chip{Bytes(size_t{900} * 4, -100), Bytes(size_t{900} * 41, 0x80)};
  for (size_t anchor = 0; anchor < 900; ++anchor) chip[1][anchor * 41 + 1 + 20] = 50 ^ 0x80;
  for (const size_t class_id : {0, 9, 39}) chip[1][class_id * 2 * 41 + 1 + class_id] = 200 ^ 0x80;
  const auto found = [&](const LabelFile& labels, const std::vector<int>& classes, bool skips) {
    ChipOutputs outputs(graph, chip, Wire::kTiled);
    Result result;
    read_ssd({*unused, graph, graph, {}, TensorFormat{32, 32}, labels, labels})
        .decoder->decode(outputs, {}, {.classes = classes}, result);
    EXPECT_EQ(outputs.ran(), !skips);
    std::vector<int> ids(result.objects.size());
    std::ranges::transform(result.objects, ids.begin(), &Object::class_id);
    return ids;
  };
  EXPECT_EQ(found({}, {}, false), (std::vector{0, 9, 39}));
  EXPECT_EQ(found({}, {39, 0, 9}, true), (std::vector{0, 9, 39}));
  EXPECT_EQ(found({}, {9}, true), std::vector{9});

  LabelFile labels;
  labels.set_name(0, "person");
  EXPECT_EQ(found(labels, {}, false), (std::vector{0, 9, 39}));
  labels.set_name(39, "unused");
  EXPECT_EQ(found(labels, {}, true), (std::vector{0, 39}));
  EXPECT_EQ(found(labels, {9}, true), std::vector{9});
}

TEST(Shortcut, ServesEitherSuppressionOfAnSsdUntilTheCrowdIsTooLarge) {
  for (const double regular : {0, 1}) {
    GraphBuilder builder;
    const Graph graph = small_ssd(builder, regular);
    EXPECT_TRUE(compare_paths(graph, noise_for(graph, 1000), {32, 32}, read_ssd));
    EXPECT_TRUE(compare_paths(graph, noise_for(graph, 100), {32, 32}, read_ssd));
    EXPECT_FALSE(compare_paths(graph, noise_for(graph, 5), {32, 32}, read_ssd));
  }
}

}  // namespace
}  // namespace tpu::vision
