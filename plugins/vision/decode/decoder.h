// A family of models has one file here, with a function that recognises it and a Decoder.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plugins/vision/analyzer.h"
#include "plugins/vision/labels/label_file.h"

namespace tpu::vision {

/// Turns the tensors of an inference into one of a result's lists, without the labels.
class Decoder {
 public:
  virtual ~Decoder() = default;
  virtual void decode(Outputs& outputs, const Placement& placement, const DecodeSettings& settings,
                      Result& result) = 0;
};

/// All that there is to tell a model's family by.
struct ModelFacts {
  const Model& model;
  /// With as many of the operators as can be seen.
  const Graph& graph;
  /// The graph that runs. It has the same tensors, but the simulator may have packed operators
  /// away.
  const Graph& running;
  const AnalyzerOptions& options;
  /// The input, if that is one picture.
  std::optional<TensorFormat> picture;
  /// The labels inside the model, and those that will be shown. Either may have no names.
  const LabelFile& own_labels;
  const LabelFile& labels;

  /// Whether the user asked for this task, so that a likeness is enough.
  bool demands(Task task) const { return options.task == task; }
  bool allows(Task task) const { return demands(task) || demands(Task::kAuto); }
};

/// What a family makes of a model.
struct Reading {
  std::unique_ptr<Decoder> decoder;  // null if the model is not of this family
  Task task = Task::kRaw;
  std::string family;
  std::string why;  // what it was recognised by
  std::string output;
  int classes = 0;                        // 0 if the graph does not show how many
  std::vector<std::string> usual_labels;  // for a family that always finds the same things
  bool background_first = false;  // class 0 is no object, so a list of labels may leave it out
  Fit fit = Fit::kStretch;
  /// As in TensorFormat. BGR goes only with 0..255.
  bool bars_after = false, bgr = false, smooth = false;
  bool bears_nearest = false;  // it finds as much in a frame's nearest pixels as in mixed ones
  InputRange trained_range = InputRange::kAuto;  // what the family is usually trained on
  bool always_trained_so = false;                // whatever the input's quantisation suggests
  bool gives_picture = false;
  /// The outputs that need fine steps: those with scores or positions from 0 to 1, and with logits.
  std::vector<int> fractions, logits;
  /// With no decoder, these say why not, in case no other family takes the model.
  std::vector<std::string> warnings;
};

/// Each throws Error for a model of its family that it cannot decode.
Reading read_ssd(const ModelFacts& facts);
Reading read_mediapipe(const ModelFacts& facts);
Reading read_posenet(const ModelFacts& facts);
Reading read_movenet(const ModelFacts& facts);
Reading read_classifier(const ModelFacts& facts);
Reading read_fomo(const ModelFacts& facts);
Reading read_segmentation(const ModelFacts& facts);
Reading read_filter(const ModelFacts& facts);
Reading read_split_yolo(const ModelFacts& facts);
Reading read_yolox(const ModelFacts& facts);
Reading read_yolo(const ModelFacts& facts);
/// Takes any model.
Reading read_raw(const ModelFacts& facts);

/// "1 class", "80 classes".
inline std::string count_classes(int classes) {
  return concat(classes, classes == 1 ? " class" : " classes");
}

/// Whether the settings keep a class.
inline bool keeps(const DecodeSettings& settings, int class_id) {
  const std::vector<int>& kept = settings.classes;
  return kept.empty() || std::find(kept.begin(), kept.end(), class_id) != kept.end();
}

/// The size, layout and type of a tensor, if it has the shape of a grey or RGB picture.
std::optional<TensorFormat> picture_of(const Tensor& tensor);
/// The same of a graph's input, if it has only one.
std::optional<TensorFormat> picture_of(const Graph& graph);

/// Sets the picture's gain and bias: from `chosen`, the metadata, the family or the tensor's
/// quantisation, whichever speaks first. Says in `told` what it did, and warns of a guess.
void choose_levels(const Model& model, InputRange chosen, const Reading& reading,
                   TensorFormat& picture, Interpretation& told);

}  // namespace tpu::vision
