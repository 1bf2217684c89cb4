#include <cmath>
#include <cstring>
#include <functional>

#include "driver/model/package.h"
#include "driver/model/tflite_reader.h"
#include "tests/app/tpuctl/retraining.h"
#include "tests/support/errors.h"
#include "tpuinfer/session.h"

namespace tpu::test {
namespace {

const std::string kSmall = "mobilenet_v1_0.25_128_quant";

const Package& package_of(const Model& model) {
  return *std::ranges::find_if(model.graph().operators, &Operator::on_chip)->package;
}

std::vector<ByteView> parameters_of(const Model& model) {
  std::vector<ByteView> parts;
  for (const Executable* executable : {&*package_of(model).caching, &package_of(model).inference})
    for (const Hint& hint : executable->hints)
      if (hint.kind == Hint::Kind::kParameters) parts.push_back(hint.data);
  return parts;
}

/// The file with zeros for its token, which must stand in both executables.
Bytes without_token(const Model& model) {
  Bytes file(model.bytes().begin(), model.bytes().end());
  const std::vector<uint64_t> token = {package_of(model).token};
  int count = 0;
  for (size_t at = 0; at + sizeof token[0] <= file.size(); ++at) {
    if (std::memcmp(&file[at], token.data(), sizeof token[0]) != 0) continue;
    std::memset(&file[at], 0, sizeof token[0]);
    ++count;
  }
  EXPECT_EQ(count, 2);
  return file;
}

class Graft : public ::testing::Test {
 protected:
  void SetUp() override { REQUIRE_CORPUS(); }
};

class OwnWeights : public Graft, public ::testing::WithParamInterface<const char*> {};

TEST_P(OwnWeights, GiveBackGooglesFileButForTheToken) {
  const Pair pair(GetParam());
  const ModelPtr graft = model_of(pair.graft(*pair.twin));
  EXPECT_NE(package_of(*graft).token, package_of(*pair.compiled).token);
  EXPECT_TRUE(without_token(*graft) == without_token(*pair.compiled));
}

INSTANTIATE_TEST_SUITE_P(
    Corpus, OwnWeights,
    ::testing::Values("deeplabv3_mnv2_dm05_pascal_quant", "mobilenet_ssd_v2_coco_quant_postprocess",
                      "mobilenet_v1_0.25_128_quant",
                      "mobilenet_v1_0.25_128_quant_cocompiled_with_mobilenet_v1_0.5_160_quant",
                      "mobilenet_v1_0.5_160_quant_cocompiled_with_mobilenet_v1_0.25_128_quant",
                      "mobilenet_v2_1.0_224_inat_bird_quant", "mobilenet_v2_1.0_224_quant",
                      "posenet_mobilenet_v1_075_353_481_16_quant_decoder",
                      "scrypted_yolov9t_relu_320", "yolov5n-int8",
                      "yolov8n_320_full_integer_quant"));

TEST_F(Graft, RefusesLayersThatTheCompilerStoredOtherwise) {
  for (const char* name :
       {"gabor_64x64_7k_4o_2s", "movenet_single_pose_lightning_ptq", "scrypted_yolov10n_320"}) {
    const Pair pair(name);
    EXPECT_TRUE(fails_with([&] { pair.graft(*pair.twin); }, ErrorCode::kUnsupported,
                           {"layer ", "CONV_2D '", "not found"}));
  }
}

TEST_F(Graft, ChangesOnlyParametersTheTokenAndTheHostsParts) {
  const Pair ssd(kSsdName);
  const Graph& graph = ssd.twin->graph();
  Bytes file = retrained(*ssd.twin, 0, graph.operators.size() - 1, 3);
  const Tensor& anchors = graph.tensors[graph.operators.back().inputs[2]];
  std::ranges::reverse(in_copy(file, *ssd.twin, anchors.data));
  in_copy(file, *ssd.twin, graph.tensors[graph.operators[0].inputs[2]].data)[0] ^= 1;  // a bias
  const ModelPtr plain = model_of(file), graft = model_of(ssd.graft(*plain));

  const auto anchors_of = [](const Model& model) {
    return model.graph().tensors[model.graph().operators.back().inputs[2]].data;
  };
  EXPECT_TRUE(std::ranges::equal(anchors_of(*graft), anchors_of(*plain)));
  EXPECT_FALSE(std::ranges::equal(parameters_of(*graft)[0], parameters_of(*ssd.compiled)[0]));
  const auto the_rest = [&](const Model& model) {
    Bytes rest = without_token(model);
    for (const ByteView part : parameters_of(model))
      std::ranges::fill(in_copy(rest, model, part), 0);
    std::ranges::fill(in_copy(rest, model, anchors_of(model)), 0);
    return rest;
  };
  EXPECT_TRUE(the_rest(*graft) == the_rest(*ssd.compiled));

  // Every new layer is found in the graft, and the token follows from the content alone.
  EXPECT_TRUE(graft::make_graft(*ssd.twin, {*graft, *plain}).file == ssd.graft(*ssd.twin));
  EXPECT_NE(package_of(*graft).token, package_of(*model_of(ssd.graft(*ssd.twin))).token);
}

TEST_F(Graft, TakesOtherOperatorsAndOptionsForTheHost) {
  const Pair ssd(kSsdName);
  Graph graph = ssd.twin->graph();
  Operator last = graph.operators.back();
  const std::vector<int32_t> begin = {0, 0, 0}, size = {1, 1917, 3};
  const int first = static_cast<int>(graph.tensors.size());
  graph.tensors.push_back({"begin", DataType::kInt32, {3}, {}, bytes_of(begin)});
  graph.tensors.push_back({"size", DataType::kInt32, {3}, {}, bytes_of(size)});
  graph.tensors.push_back(
      {"few", DataType::kUint8, size, graph.tensors[last.inputs[1]].quantization});
  graph.operators.back() = {OpCode::kSlice, {last.inputs[1], first, first + 1}, {first + 2}};
  last.inputs[1] = first + 2;
  last.custom_options["num_classes"] = 2;
  graph.tensors[last.inputs[2]].quantization.scales[0] *= 2;
  graph.operators.push_back(last);
  const ModelPtr plain = model_of(graph), graft = model_of(ssd.graft(*plain));

  ASSERT_EQ(graft->graph().operators.size(), 3U);
  EXPECT_TRUE(std::ranges::equal(package_of(*graft).bytes,
                                 package_of(*model_of(ssd.graft(*ssd.twin))).bytes));
  const Operator& carried = graft->graph().operators.back();
  EXPECT_EQ(carried.custom_options, last.custom_options);
  EXPECT_EQ(graft->graph().tensors[carried.inputs[2]].quantization,
            graph.tensors[last.inputs[2]].quantization);
  EXPECT_NO_THROW(Session(graft, {.backend = Backend::kSim, .plain_twin = plain}));
}

TEST_F(Graft, TakesNewMetadata) {
  const Pair pair("mobilenet_v2_1.0_224_quant"), described(kSmall);
  const ModelPtr plain = model_of(pair.twin->graph(), metadata_buffer(described.twin->bytes()));
  EXPECT_EQ(model_of(pair.graft(*plain))->metadata().outputs[0].label_files,
            std::vector<std::string>{"imagenet_labels.txt"});
}

TEST_F(Graft, RefusesWhatTheInstructionsHold) {
  const Pair pair(kSmall);
  const Graph& twin = pair.twin->graph();
  const Operator &layer = twin.operators[4], &reshape = twin.operators[twin.operators.size() - 2];
  const int weights = layer.inputs[1], output = layer.outputs[0];
  const auto refuses = [&](const Operator& op, std::string_view words,
                           const std::function<void(Graph&)>& change) {
    Graph graph = twin;
    change(graph);
    const ModelPtr plain = model_of(graph);
    EXPECT_TRUE(fails_with([&] { pair.graft(*plain); }, ErrorCode::kInvalidArgument,
                           {twin.tensors[op.outputs[0]].name, words}));
  };
  for (const int tensor : {weights, output}) {
    refuses(layer, "a scale", [&](Graph& graph) {
      float& scale = graph.tensors[tensor].quantization.scales[0];
      scale = std::nextafter(scale, 1.0F);
    });
    refuses(layer, "a zero point",
            [&](Graph& graph) { ++graph.tensors[tensor].quantization.zero_points[0]; });
  }
  refuses(layer, "options",
          [](Graph& graph) { graph.operators[4].options.activation = Activation::kRelu; });
  refuses(layer, "in its place", [](Graph& graph) { graph.operators[4].code = OpCode::kAdd; });
  refuses(layer, "in place of", [&](Graph& graph) {
    std::swap(graph.tensors[weights].shape[0], graph.tensors[weights].shape[3]);
  });
  refuses(layer, "other tensors", [](Graph& graph) { graph.operators[4].inputs.pop_back(); });
  const std::vector<int32_t> other_shape = {7, 143};
  refuses(reshape, "its constant",
          [&](Graph& graph) { graph.tensors[reshape.inputs[1]].data = bytes_of(other_shape); });
  refuses(layer, "keeps that on the chip", [&](Graph& graph) { graph.outputs.push_back(output); });
  refuses(twin.operators.back(), "it lacks",
          [](Graph& graph) { graph.tensors[graph.outputs[0]].name = "other"; });
}

TEST_F(Graft, RefusesALayerThatIsNotFoundExactlyOnce) {
  const Pair pair(kSmall);
  const Graph& graph = pair.twin->graph();
  const auto refuses = [&](const Model& compiled, const Model& twin, size_t layer,
                           std::string_view words) {
    EXPECT_TRUE(fails_with(
        [&] {
          graft::make_graft(twin, {compiled, twin});
        },
        ErrorCode::kUnsupported, {concat("layer ", layer, " ("), words}));
  };
  refuses(*pair.compiled, *model_of(retrained(*pair.twin, 4, 4, 1)), 4, "not found");

  // Layers 14 and 16 have one shape, and these give the second the bytes of the first.
  Graph alike = graph;
  for (const size_t operand : {1, 2})
    alike.tensors[graph.operators[16].inputs[operand]].data =
        graph.tensors[graph.operators[14].inputs[operand]].data;
  const ModelPtr twin = model_of(alike);
  refuses(*pair.compiled, *twin, 16, "shares its place");
  refuses(*model_of(pair.graft(*twin)), *twin, 14, "more than once");
}

TEST_F(Graft, RefusesTheWrongFiles) {
  const Pair pair(kSmall), other("mobilenet_v2_1.0_224_quant");
  const auto refuses = [](const Model& plain, const graft::Template& base, std::string_view words) {
    EXPECT_TRUE(
        fails_with([&] { graft::make_graft(plain, base); }, ErrorCode::kInvalidArgument, {words}));
  };
  refuses(*pair.compiled, {*pair.compiled, *pair.twin}, "the plain model is needed");
  refuses(*pair.twin, {*pair.twin, *pair.twin}, "not compiled");
  refuses(*pair.twin, {*pair.compiled, *other.twin}, "not compiled from");
}

}  // namespace
}  // namespace tpu::test
