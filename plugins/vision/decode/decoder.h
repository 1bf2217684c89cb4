// A family of models has one file here, with a function that recognises it and a Decoder.
#pragma once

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
struct Evidence {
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
  std::string output;
  int classes = 0;                        // 0 if the graph does not show how many
  std::vector<std::string> usual_labels;  // for a family that always finds the same things
  Fit fit = Fit::kStretch;
  InputRange trained_range = InputRange::kAuto;  // what the family is usually trained on
  bool always_trained_so = false;                // whatever the input's quantisation suggests
  /// With no decoder, these say why not, in case no other family takes the model.
  std::vector<std::string> warnings;
};

/// Each throws Error for a model of its family that it cannot decode.
Reading read_ssd(const Evidence& evidence);
Reading read_posenet(const Evidence& evidence);
Reading read_movenet(const Evidence& evidence);
Reading read_classifier(const Evidence& evidence);
Reading read_segmentation(const Evidence& evidence);
Reading read_filter(const Evidence& evidence);
Reading read_yolo(const Evidence& evidence);
/// Takes any model.
Reading read_raw(const Evidence& evidence);

/// "1 class", "80 classes".
std::string count_classes(int classes);

/// Whether the settings keep a class.
bool keeps(const DecodeSettings& settings, int class_id);

}  // namespace tpu::vision
