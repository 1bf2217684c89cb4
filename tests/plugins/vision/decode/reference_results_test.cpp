// Real models, against the results that the corpus lists. Tests with "Running" in their names run
// whole models, which is slow.
#include <fstream>
#include <nlohmann/json.hpp>

#include "app/tpuctl/picture/picture.h"
#include "driver/model/tflite_writer.h"
#include "tests/plugins/vision/decode/fixtures.h"
#include "tests/support/corpus.h"

namespace tpu::vision {
namespace {

using namespace test;
using Json = nlohmann::json;

const DecodeSettings kListed{.threshold = 0.25F, .top_k = 5};

/// The reference's own outputs, which the operators' tests show that ours equal.
class RecordedOutputs : public Outputs {
 public:
  RecordedOutputs(const Graph& graph, const std::string& prefix) {
    for (size_t i = 0; i < graph.outputs.size(); ++i)
      tensors_[graph.outputs[i]] = corpus_bytes(concat(prefix, ".output", i, ".bin"));
  }
  ByteView tensor(int index) override { return tensors_.at(index); }
  std::optional<RawOutput> raw(int) override { return std::nullopt; }

 private:
  std::map<int, Bytes> tensors_;
};

/// With no archive, metadata or names, and under another name.
ModelPtr stripped(const Model& model) {
  Graph graph = model.graph();
  for (Tensor& tensor : graph.tensors) tensor.name.clear();
  return Model::from_bytes(write_tflite(graph, ""), "model.tflite");
}

Box box_of(const Json& detection) {
  std::vector<float> box = detection["box"];
  for (float& edge : box) edge = std::clamp(edge, 0.0F, 1.0F);
  return {box[0], box[1], box[2], box[3]};
}

void check_detections(const Result& result, const Json& expected) {
  ASSERT_EQ(result.objects.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    const Object& object = result.objects[i];
    EXPECT_EQ(object.class_id, expected[i]["id"].get<int>());
    EXPECT_EQ(object.label, expected[i]["label"].get<std::string>());
    EXPECT_NEAR(object.score, expected[i]["score"], 0.001);
    EXPECT_TRUE(near(object.box, box_of(expected[i]), 0.001F));
  }
}

void check(const Result& result, const Json& image) {
  if (image.contains("detections")) return check_detections(result, image["detections"]);
  size_t i = 0;
  for (const Json& entry : image.value("top5", Json::array())) {
    EXPECT_EQ(result.classes.at(i).label, entry["label"].get<std::string>());
    EXPECT_NEAR(result.classes.at(i++).score, entry["score"], 0.001);
  }
  for (const Json& entry : image.value("keypoints", Json::array())) {
    const Keypoint& point = result.objects.at(0).keypoints.at(i++);
    EXPECT_NEAR(point.x, entry["x"], 0.001);
    EXPECT_NEAR(point.y, entry["y"], 0.001);
    EXPECT_NEAR(point.score, entry["score"], 0.001);
  }
  for (const Json& entry : image.value("pixels", Json::array())) {
    EXPECT_EQ(result.areas.at(i).label, entry["label"].get<std::string>());
    EXPECT_NEAR(result.areas.at(i++).area * result.mask.classes.size(), entry["count"], 0.5);
  }
  EXPECT_GT(i, 0U);
}

/// A model on a session, with its analyzer.
struct Runner {
  Runner(const std::string& model, const SessionOptions& backend,
         const AnalyzerOptions& options = {})
      : session(corpus_model(model), backend), analyzer(session.model(), options) {}

  Result on_picture(const std::string& file) {
    ctl::Picture picture = ctl::read_picture(corpus_path("images") / file);
    Scaler scaler = analyzer.make_scaler(picture.frame().format, session.input_is_flipped(0));
    Slot slot = session.try_acquire().value();
    scaler.scale(picture.frame(), slot.input(0));
    Slot done = session.run(std::move(slot));
    return analyzer.decode(done, scaler.placement(), kListed);
  }

  Session session;
  Analyzer analyzer;
};

Placement placement_for(const Analyzer& analyzer, const Json& image) {
  return analyzer.make_scaler({PixelFormat::kRgb, image["size"][0], image["size"][1]}, false)
      .placement();
}

/// Each confident detection is found again, and the top class is the same.
void check_roughly(const Result& result, const Json& image) {
  if (image.contains("top5")) {
    EXPECT_EQ(result.classes.at(0).class_id, image["top5"][0]["id"].get<int>());
  }
  for (const Json& entry : image.value("detections", Json::array())) {
    if (entry["score"] <= 0.6) continue;
    float best = 0;
    for (const Object& object : result.objects) {
      if (object.class_id == entry["id"])
        best = std::max(best, intersection_over_union(object.box, box_of(entry)));
    }
    EXPECT_GE(best, 0.7) << entry;
  }
}

class ReferenceResults : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    REQUIRE_CORPUS();
    folder = concat("reference/", GetParam(), "/");
    expected = Json::parse(corpus_bytes(folder + "expected.json"));
    if (expected["labels"].is_string())
      options.labels_file = corpus_path("labels") / expected["labels"].get<std::string>();
  }

  std::string folder;
  Json expected;
  AnalyzerOptions options;
};

TEST_P(ReferenceResults, AreMatchedByRunningTheReferenceInput) {
  Runner runner(GetParam(), {.backend = Backend::kCpu, .kernels = Kernels::kReference}, options);
  for (const auto& [name, image] : expected["images"].items()) {
    SCOPED_TRACE(name);
    const Bytes input = corpus_bytes(folder + name + ".input.bin");
    Slot done = runner.session.run(std::array{ByteView(input)});
    check(runner.analyzer.decode(done, placement_for(runner.analyzer, image), kListed), image);
  }
}

TEST_P(ReferenceResults, AreFoundByRunningThePicture) {
  // The simulator packs a plain model away, which must not hide its family.
  for (const Backend backend : {Backend::kCpu, Backend::kSim}) {
    Runner runner(GetParam(), {.backend = backend});
    for (const auto& [name, image] : expected["images"].items()) {
      SCOPED_TRACE(concat(name, " on ", tpu::to_string(backend)));
      const Result result = runner.on_picture(image["file"]);
      EXPECT_NE(result.task, Task::kRaw);
      check_roughly(result, image);
    }
  }
}

TEST_P(ReferenceResults, AreMatchedWithOrWithoutNamesAndMetadata) {
  const ModelPtr whole = corpus_model(GetParam());
  for (const ModelPtr& model : {whole, stripped(*whole)}) {
    Analyzer analyzer(*model, options);
    EXPECT_EQ(analyzer.interpretation().warnings, std::vector<std::string>());
    for (const auto& [name, image] : expected["images"].items()) {
      SCOPED_TRACE(name);
      RecordedOutputs outputs(model->graph(), folder + name);
      check(analyzer.decode(outputs, placement_for(analyzer, image), kListed), image);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Corpus, ReferenceResults,
    ::testing::Values("deeplabv3_mnv2_dm05_pascal_quant", "mobilenet_ssd_v2_coco_quant_postprocess",
                      "mobilenet_v1_0.25_128_quant", "mobilenet_v1_0.5_160_quant",
                      "mobilenet_v2_1.0_224_inat_bird_quant", "mobilenet_v2_1.0_224_quant",
                      "movenet_single_pose_lightning_ptq", "scrypted_yolov10n_320",
                      "scrypted_yolov9t_relu_320", "yolo11n_224_full_integer_quant", "yolov5n-int8",
                      "yolov8n_320_full_integer_quant"));

TEST(Poses, MatchCoralsByRunningThePicture) {
  REQUIRE_CORPUS();
  constexpr float kTolerance = 0.04F, kConfident = 0.3F;
  for (const auto& [model, file] :
       {std::pair{"movenet_single_pose_lightning_ptq", "squat.png"},
        {"posenet_mobilenet_v1_075_353_481_16_quant_decoder", "posenet_test_image.png"}}) {
    for (const auto& [suffix, backend] :
         {std::pair{"", Backend::kCpu}, {"_edgetpu", Backend::kSim}}) {
      SCOPED_TRACE(concat(model, suffix));
      const Result result = Runner(concat(model, suffix), {.backend = backend}).on_picture(file);
      std::ifstream csv(
          corpus_path(concat("reference/", model, "/", model, suffix, "_reference.csv")));
      std::string line;
      std::getline(csv, line);
      int compared = 0;
      while (std::getline(csv, line)) {
        // pose, its score, keypoint, its score, x, y
        const Json row = Json::parse("[" + line + "]");
        if (row[3] < kConfident) continue;
        const Keypoint& point = result.objects.at(row[0]).keypoints.at(row[2]);
        EXPECT_NEAR(point.x, row[4], kTolerance) << line;
        EXPECT_NEAR(point.y, row[5], kTolerance) << line;
        ++compared;
      }
      EXPECT_GT(compared, 8);
    }
  }
}

TEST(Masks, MatchTheReferenceByRunningThePicture) {
  REQUIRE_CORPUS();
  const std::string model = "deeplabv3_mnv2_dm05_pascal_quant";
  const Bytes reference = corpus_bytes("reference/" + model + "/bird_segmentation.output0.bin");
  const std::span<const int64_t> expected = elements_of<int64_t>(reference);
  const Mask mask = Runner(model + "_edgetpu", {.backend = Backend::kSim})
                        .on_picture("bird_segmentation.png")
                        .mask;
  ASSERT_EQ(mask.classes.size(), expected.size());
  size_t equal = 0;
  for (size_t i = 0; i < expected.size(); ++i) equal += mask.classes[i] == expected[i];
  EXPECT_GE(equal * 100, expected.size() * 98);
}

TEST(Shortcut, ReadsTheChipsOwnTilesWhenRunningOnTheSimulator) {
  REQUIRE_CORPUS();
  /// Offers only the graph's outputs, or only the chip's.
  struct OnePath : Outputs {
    OnePath(Slot& done, bool only_raw) : slot(done), direct(only_raw) {}
    ByteView tensor(int index) override { return direct ? ByteView() : slot.tensor(index); }
    std::optional<RawOutput> raw(int index) override {
      return direct ? slot.raw(index) : std::nullopt;
    }
    Slot& slot;
    bool direct;
  };
  for (const std::string model : {"mobilenet_ssd_v2_coco_quant_postprocess", "yolov5n-int8",
                                  "yolov8n_320_full_integer_quant"}) {
    Runner runner(model + "_edgetpu", {.backend = Backend::kSim, .kernels = Kernels::kReference});
    const Bytes input = corpus_bytes("reference/" + model + "/kite_and_cold.input.bin");
    Slot done = runner.session.run(std::array{ByteView(input)});
    OnePath direct(done, true), general(done, false);
    const Result found = runner.analyzer.decode(direct, {}, kListed);
    EXPECT_GE(found.objects.size(), 5U) << model;
    EXPECT_EQ(to_json(found), to_json(runner.analyzer.decode(general, {}, kListed))) << model;
  }
}

TEST(CompiledModels, AreRecognisedFromWhatTheCompilerLeft) {
  REQUIRE_CORPUS();
  const struct {
    std::string model;
    Task task;
    std::string output, labels;
    bool host_heavy;
  } cases[] = {
      {"deeplabv3_mnv2_dm05_pascal_quant", Task::kSegment, "21 classes", "none", true},
      {"gabor_64x64_7k_4o_2s", Task::kRaw, "1 tensor", "none"},
      {"mobilenet_ssd_v2_coco_quant_postprocess", Task::kDetect, "90 classes", "none"},
      {"mobilenet_v1_0.25_128_quant", Task::kClassify, "1001 classes; probabilities", "1001,"},
      {"movenet_single_pose_lightning_ptq", Task::kPose, "one person", "1,"},
      {"posenet_mobilenet_v1_075_353_481_16_quant_decoder", Task::kPose, "people", "1,"},
      {"scrypted_yolov10n_320", Task::kDetect, "3 classes; boxes as corners, in fractions", "3,"},
      {"scrypted_yolov9t_relu_320", Task::kDetect, "3 classes; boxes as centres, in", "none"},
      {"ssd_mobilenet_v2_coco_quant_postprocess_segment_0_of_2", Task::kRaw, "3 tensors", "none"},
      {"ssd_mobilenet_v2_coco_quant_postprocess_segment_1_of_2", Task::kDetect, "90 cl", "none"},
      {"yolo11n_256_full_integer_quant", Task::kDetect, "80 classes; boxes as centres", "80,",
       true},
      {"yolov5n-int8", Task::kDetect, "80 classes; boxes as centres", "none"},
      {"yolov8n_320_full_integer_quant", Task::kDetect, "80 classes; boxes as centres", "80,"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.model);
    const Bench bench(corpus_model(each.model + "_edgetpu"));
    EXPECT_EQ(bench.told().task, each.task);
    EXPECT_TRUE(bench.told().output.starts_with(each.output)) << bench.told().output;
    EXPECT_TRUE(bench.told().labels.starts_with(each.labels)) << bench.told().labels;
    EXPECT_EQ(bench.warns("runs on the host"), each.host_heavy);
    EXPECT_FALSE(bench.warns("input-range"));
  }
  EXPECT_EQ(Bench(corpus_model("mobilenet_v1_0.25_128_quant")).told().input,
            "(pixel - 127.5) / 127.5, as the metadata says");
}

}  // namespace
}  // namespace tpu::vision
