// MediaPipe's detectors, which give offsets and scores for anchors that their metadata lists.
#include "plugins/vision/decode/anchor_decoder.h"
#include "plugins/vision/decode/origin.h"
#include "plugins/vision/labels/archive.h"
#include "plugins/vision/labels/labels.h"
#include "tpuinfer/detector_metadata.h"

namespace tpu::vision {
namespace {

class MediaPipeDecoder final : public AnchorDecoder {
 public:
  MediaPipeDecoder(const Graph& graph, const Table& boxes, const Scores& scores,
                   DetectorMetadata detector)
      : AnchorDecoder(graph, boxes, scores), detector_(std::move(detector)) {}

 private:
  Box box_of(int anchor, const TableReader::Row& values) const override {
    const DetectorMetadata::Anchor &from = detector_.anchors[anchor], &divisor = detector_.divisors;
    const auto size = [&](float value) { return detector_.log_sizes ? std::exp(value) : value; };
    return box_centred_on(from.x + values[1] / divisor.x * from.width,
                          from.y + values[0] / divisor.y * from.height,
                          size(values[3] / divisor.width) * from.width,
                          size(values[2] / divisor.height) * from.height);
  }

  DetectorMetadata detector_;
};

std::optional<Table> anchor_table(const Graph& graph, int tensor) {
  const Tensor& output = graph.tensors[tensor];
  const Shape& shape = output.shape;
  if (shape.size() != 3 || shape[0] != 1 || output.elements() == 0 || !holds_reals(output))
    return std::nullopt;
  return Table{tensor, shape[1], shape[2], true};
}

struct StatedAnchors {
  DetectorMetadata detector;
  std::vector<std::string> labels;
};

/// The compiler drops the metadata, but the plain twin still has it.
std::optional<StatedAnchors> stated_anchors(const ModelFacts& facts) try {
  if (auto detector = read_detector_metadata(facts.model))
    return StatedAnchors{std::move(*detector), facts.own_labels.names};
  const std::optional<std::filesystem::path> path = plain_twin_path(facts.model.path());
  if (!path) return std::nullopt;
  const ModelPtr twin = Model::load(*path);
  auto detector = read_detector_metadata(*twin);
  if (!detector) return std::nullopt;
  return StatedAnchors{std::move(*detector), labels_in_model(*twin).value_or(LabelFile{}).names};
} catch (const Error&) {
  return std::nullopt;
}

/// With four classes both tables are as wide as a box. Scores are then the ones with labels, or
/// from a sigmoid.
bool has_scores_first(const ModelFacts& facts, const Table& first, const Table& second,
                      int classes) {
  if (first.columns != second.columns) return first.columns == classes;
  const std::vector<TensorMetadata>& stated = facts.model.metadata().outputs;
  return origin_of(facts.graph, first.tensor).is_probability() ||
         (!origin_of(facts.graph, second.tensor).is_probability() && !stated.empty() &&
          !stated[0].label_files.empty());
}

}  // namespace

Reading read_mediapipe(const ModelFacts& facts) {
  const Graph& graph = facts.graph;
  if (!facts.allows(Task::kDetect) || graph.outputs.size() != 2) return {};
  const std::optional<Table> first = anchor_table(graph, graph.outputs[0]),
                             second = anchor_table(graph, graph.outputs[1]);
  if (!first || !second || first->rows != second->rows) return {};
  std::optional<StatedAnchors> stated = stated_anchors(facts);
  if (!stated) {
    if (first->columns != kBoxColumns && second->columns != kBoxColumns) return {};
    return {.warnings = {"that looks like an SSD whose anchors are not in the file, so export it "
                         "with its post-processing or, for a compiled MediaPipe model "
                         "X_edgetpu.tflite, keep X.tflite beside it"}};
  }
  DetectorMetadata& detector = stated->detector;
  const int classes = detector.classes;
  const bool swapped = has_scores_first(facts, *first, *second, classes);
  const Table &boxes = swapped ? *second : *first, &scores = swapped ? *first : *second;
  if (static_cast<size_t>(boxes.rows) != detector.anchors.size() || scores.columns != classes ||
      boxes.columns != detector.values_per_box || boxes.columns < kBoxColumns ||
      classes > kMaxClasses) {
    return {.warnings = {concat("that does not fit the ", detector.anchors.size(), " anchors and ",
                                count_classes(classes), " in its MediaPipe metadata")}};
  }

  // Model Maker puts the background first. Google's own EfficientDet has none.
  const std::vector<std::string>& names =
      stated->labels.empty() ? facts.labels.names : stated->labels;
  const bool background =
      classes > 1 && !names.empty() &&
      (means_background(names[0]) || names.size() + 1 == static_cast<size_t>(classes));
  const AnchorDecoder::Scores layout{
      .table = scores, .first_class = background ? 1 : 0, .scale = {detector.logits}};
  Reading reading{
      .decoder =
          std::make_unique<MediaPipeDecoder>(facts.running, boxes, layout, std::move(detector)),
      .task = Task::kDetect,
      .family = "MediaPipe detector",
      .why = concat("MediaPipe's metadata has an anchor for each of the ", boxes.rows,
                    " rows of its two outputs"),
      .output = concat(count_classes(classes), background ? ", the first being the background" : "",
                       "; boxes as offsets from anchors"),
      .classes = classes,
      .usual_labels = std::move(stated->labels),
      .background_first = background,
      .trained_range = InputRange::kMinusOneToOne};
  (layout.scale.logits ? reading.logits : reading.fractions).push_back(scores.tensor);
  return reading;
}

}  // namespace tpu::vision
