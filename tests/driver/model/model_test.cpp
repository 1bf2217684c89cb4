#include "tpuinfer/model.h"

#include <gtest/gtest.h>

#include <fstream>

#include "driver/model/graph_builder.h"
#include "driver/model/package_writer.h"
#include "driver/model/tflite_writer.h"
#include "tests/support/corpus.h"
#include "tests/support/errors.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tiny_models.h"
#include "tpuinfer/file.h"

namespace tpu::test {
namespace {

using enum ErrorCode;

::testing::AssertionResult refused(const Graph& graph, ErrorCode code,
                                   std::initializer_list<std::string_view> words) {
  return fails_with([&] { Model::from_bytes(write_tflite(graph, ""), "m"); }, code, words);
}

TEST(Model, WhatIsWrittenIsReadBack) {
  GraphBuilder builder;
  const Bytes weights = {1, 2, 3, 4};
  const int input = builder.add_input("in", DataType::kInt8, {1, 9, 9, 2}, per_tensor(0.5F, -3));
  const int filter =
      builder.add_constant("w", DataType::kInt8, {1, 1, 2, 2}, weights, {{0.25F, 2}, {0, 0}, 3});
  const int output = builder.add_tensor("out", DataType::kInt8, {1, 3, 3, 2}, per_tensor(1, 7));
  const OperatorOptions options{.padding = Padding::kValid,
                                .activation = Activation::kRelu6,
                                .stride_w = 2,
                                .stride_h = 3,
                                .dilation_w = 4};
  builder.add_operator(OpCode::kDepthwiseConv2D, {input, filter, kNoTensor}, {output}, options);
  builder.mark_output(output);

  const ModelPtr model = Model::from_bytes(write_tflite(builder.graph(), ""), "m");
  const Graph& graph = model->graph();
  EXPECT_EQ(describe(graph.input(0)), "'in' (int8 1x9x9x2)");
  EXPECT_EQ(graph.input(0).zero_point(), -3);
  EXPECT_EQ(graph.tensors[filter].quantization, builder.graph().tensors[filter].quantization);
  EXPECT_TRUE(std::ranges::equal(graph.tensors[filter].data, weights));
  EXPECT_EQ(graph.producer(output)->options, options);
  EXPECT_EQ(graph.producer(output)->inputs.back(), kNoTensor);
  EXPECT_FALSE(model->compiled());
}

TEST(Model, MissingForeignAndTruncatedFilesEachHaveTheirMessage) {
  const ScratchFolder folder;
  const auto holding = [&](std::string_view text) {
    std::ofstream(folder / "m.tflite") << text;
    return [&] { Model::load(folder / "m.tflite"); };
  };
  EXPECT_TRUE(fails_with([&] { Model::load(folder / "none.tflite"); }, kNotFound,
                         {"none.tflite", "check the path"}));
  EXPECT_TRUE(fails_with([&] { Model::load(folder.path()); }, kIo, {"directory"}));
  EXPECT_TRUE(fails_with(holding(""), kBadModel, {"m.tflite", "empty"}));
  EXPECT_TRUE(fails_with(holding("\x89PNG and so on"), kBadModel, {"not a TensorFlow Lite model"}));
  EXPECT_TRUE(fails_with(holding("version https://git-lfs"), kBadModel, {"Git LFS"}));
  EXPECT_TRUE(fails_with(holding("\n\n<!DOCTYPE html>"), kBadModel, {"web page"}));
  std::filesystem::resize_file(folder / "m.tflite", uint64_t{1} << 32);
  EXPECT_TRUE(fails_with([&] { Model::load(folder / "m.tflite"); }, kInvalidArgument, {"limit"}));

  const Bytes whole = tiny_detector();
  for (size_t size = 8; size + 16 < whole.size(); size += 7)
    ASSERT_TRUE(fails_with(
        [&] {
          Model::from_bytes({whole.data(), whole.data() + size}, "m");
        },
        kBadModel, {"truncated", "download"}))
        << size;
}

TEST(Model, ImpossibleGraphsAreRefusedWithTheTensorNamed) {
  const ModelPtr sound = Model::from_bytes(tiny_classifier(), "m");
  const auto changed = [&](const std::function<void(Graph&)>& change) {
    Graph graph = sound->graph();
    change(graph);
    return graph;
  };
  EXPECT_TRUE(refused(changed([](Graph& g) { g.outputs = {99}; }), kBadModel, {"tensor 99"}));
  EXPECT_TRUE(refused(changed([](Graph& g) { g.tensors[0].shape[1] = -1; }), kUnsupported,
                      {"'image'", "static shapes"}));
  EXPECT_TRUE(refused(changed([](Graph& g) {
                        g.tensors[0].shape = {0, 1 << 30, 1 << 30};
                      }),
                      kUnsupported, {"'image'", "limit"}));
  EXPECT_TRUE(refused(changed([](Graph& g) { g.tensors[0].type = DataType{5}; }), kUnsupported,
                      {"'image'", "type 5"}));
  EXPECT_TRUE(refused(changed([](Graph& g) { g.tensors[0].quantization.scales[0] = -1; }),
                      kBadModel, {"'image'", "quantisation"}));
  EXPECT_TRUE(refused(changed([](Graph& g) { g.tensors[2].shape[0] = 4; }), kBadModel,
                      {"mixed/weights", "9 bytes"}));
  EXPECT_TRUE(refused(changed([](Graph& g) { std::swap(g.operators[0], g.operators[1]); }),
                      kUnsupported, {"CONV_2D", "'means'"}));
  EXPECT_TRUE(refused(changed([](Graph& g) { g.operators.push_back(g.operators[0]); }), kBadModel,
                      {"'means'", "two sources"}));
}

TEST(Model, HintsAreCheckedAgainstTheirBuffers) {
  const Tensor tensor{"t", DataType::kUint8, {1, 4, 4, 3}};
  const Bytes instructions(16);
  const auto refused_with = [&](const Hint& hint, const Shape& shape, ErrorCode code,
                                std::string_view words) {
    const Bytes package = write_package(
        {{{.kind = Hint::Kind::kInstructions, .data = instructions}, hint}, {tensor}, {tensor}, 8},
        {}, 0);
    Graph graph{{tensor, tensor},
                {{.inputs = {0}, .outputs = {1}, .custom_code = std::string(kEdgeTpuOp)}},
                {0},
                {1}};
    graph.tensors[1].shape = shape;
    graph.operators[0].package = std::make_shared<Package>(Package{package});
    return refused(graph, code, {words});
  };
  EXPECT_TRUE(
      refused_with({Hint::Kind::kInput, 0, 8, 48}, tensor.shape, kBadModel, "outside its buffer"));
  EXPECT_TRUE(refused_with({Hint::Kind::kOutput, 0, 0xFFFFFFF8, 16}, tensor.shape, kBadModel,
                           "outside its buffer"));
  EXPECT_TRUE(refused_with({Hint::Kind::kScratchToChip, 0, 0, 16}, tensor.shape, kBadModel,
                           "outside its buffer"));
  EXPECT_TRUE(refused_with({Hint::Kind::kOutput, 1, 0, 8}, tensor.shape, kBadModel,
                           "layer that is missing"));
  EXPECT_TRUE(
      refused_with({Hint::Kind::kFence}, {2, 4, 4, 3}, kUnsupported, "'t' (uint8 2x4x4x3)"));
}

TEST(Model, BodyPixMasksHaveTheGridOfTheHeatMap) {
  GraphBuilder builder;
  std::vector<int> inputs, outputs(5);
  for (const int channels : {17, 34, 64, 34})
    inputs.push_back(builder.add_input("map", DataType::kFloat32, {1, 23, 31, channels}));
  for (int& output : outputs) output = builder.add_tensor("unshaped", DataType::kFloat32, {});
  Operator& op = builder.add_operator(OpCode::kCustom, inputs, outputs);
  op.custom_code = kPosenetDecoderOp;
  op.custom_options = {{"max_detections", 10}};
  builder.mark_output(outputs.back());

  const ModelPtr model = Model::from_bytes(write_tflite(builder.graph(), ""), "m");
  EXPECT_EQ(model->graph().output(0).shape, (Shape{1, 10, 23, 31}));
}

TEST(Model, ThePlainTwinIsNamedAfterTheCompiledFile) {
  EXPECT_EQ(plain_twin_path("a/x_edgetpu.tflite"), "a/x.tflite");
  EXPECT_EQ(plain_twin_path("x_cocompiled_with_y_edgetpu.tflite"), "x.tflite");
  EXPECT_FALSE(plain_twin_path("x.tflite"));
}

TEST(ModelOnCorpus, TrafficMatchesTheRecordingOfGooglesRuntime) {
  REQUIRE_CORPUS();
  const ChipTraffic ssd =
      corpus_model("mobilenet_ssd_v2_coco_quant_postprocess_edgetpu")->chip_traffic();
  EXPECT_EQ(ssd.cached_bytes, 6564224U);
  EXPECT_EQ(ssd.bytes_per_inference(), 261440U + 270000 + 7672 + 14816 + 176368);
  const ChipTraffic yolo = corpus_model("yolov5n-int8_edgetpu")->chip_traffic();
  EXPECT_EQ(yolo.scratch_bytes, 2U * 409600);
  EXPECT_EQ(yolo.streamed_bytes, 4864U + 19200);
}

TEST(ModelOnCorpus, MetadataGivesNormalisationAndLabelFiles) {
  REQUIRE_CORPUS();
  const ModelPtr model = corpus_model("mobilenet_v1_0.25_128_quant_edgetpu");
  EXPECT_EQ(model->metadata().inputs[0].mean, std::vector{127.5F});
  EXPECT_EQ(model->metadata().outputs[0].label_files,
            std::vector<std::string>{"imagenet_labels.txt"});
}

TEST(ModelOnCorpus, DescriptorModeIsRefusedByName) {
  REQUIRE_CORPUS();
  EXPECT_TRUE(fails_with([] { corpus_model("keras_lstm_mnist_ptq_edgetpu"); }, kUnsupported,
                         {"descriptor mode"}));
}

TEST(File, AFailedWriteLeavesNothingAndALinkIsFollowed) {
  const ScratchFolder folder;
  const Bytes bytes = {1, 2, 3};
  std::filesystem::create_directory(folder / "taken");
  EXPECT_TRUE(fails_with([&] { write_file(folder / "taken", bytes); }, kIo, {"taken"}));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);

  write_file(folder / "real", {});
  std::filesystem::create_symlink("real", folder / "link");
  write_file(folder / "link", bytes);
  EXPECT_EQ(read_file(folder / "real", "file", 3), bytes);
}

}  // namespace
}  // namespace tpu::test
