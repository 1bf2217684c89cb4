// SSD, MobileDet and EfficientDet-Lite, which end in a list of boxes, classes and scores.
#include <algorithm>

#include "plugins/vision/decode/decoder.h"
#include "plugins/vision/decode/objects.h"
#include "plugins/vision/decode/origin.h"
#include "plugins/vision/decode/shortcut/ssd_shortcut.h"
#include "plugins/vision/decode/values.h"

namespace tpu::vision {
namespace {

struct SsdOutputs {
  int boxes, classes, scores, count;
  const Operator* post_process = nullptr;  // if it can be seen
};

/// A count among the operator's options, which are as the file has them.
int count_option(const Operator& op, std::string_view name) {
  const auto option = op.custom_options.find(name);
  if (option == op.custom_options.end()) return 0;
  return to_class(static_cast<float>(option->second)).value_or(0);
}

/// A retrained model keeps all the outputs of its original, and its own labels skip those that it
/// has no use for. Empty if the labels are no list of its classes.
std::vector<int> taught_classes(const LabelFile& own_labels, int classes) {
  std::vector<int> taught;
  if (std::ssize(own_labels.names) != classes) return taught;
  for (int i = 0; i < classes; ++i)
    if (!own_labels.names[i].empty()) taught.push_back(i);
  return taught;
}

class SsdDecoder final : public Decoder {
 public:
  SsdDecoder(const ModelFacts& facts, const SsdOutputs& tensors)
      : graph_(facts.graph), tensors_(tensors) {
    if (const Operator* op = tensors.post_process) {
      rows_per_box_ = std::max(1, count_option(*op, "max_classes_per_detection"));
      const int classes = count_option(*op, "num_classes");
      shortcut_ = SsdShortcut::plan(facts.running, *op, classes);
      taught_ = taught_classes(facts.own_labels, classes);
    }
  }

  void decode(Outputs& outputs, const Placement& placement, const DecodeSettings& settings,
              Result& result) override {
    ObjectList objects(placement, settings, result);
    const Detections found =
        detect(outputs, objects.floor(), settings.classes.empty() ? taught_ : settings.classes);
    const Values &boxes = found[0], &classes = found[1], &scores = found[2], &count = found[3];
    const size_t rows = std::min(
        {count_in(count) * rows_per_box_, boxes.size() / 4, classes.size(), scores.size()});
    for (const size_t i : objects.best_first(rows, [&](size_t row) { return scores[row]; })) {
      if (const std::optional<int> class_id = to_class(classes[i])) {
        objects.add(*class_id, scores[i],
                    {boxes[4 * i + 1], boxes[4 * i], boxes[4 * i + 3], boxes[4 * i + 2]});
      }
    }
  }

 private:
  Detections detect(Outputs& outputs, float floor, const std::vector<int>& classes) {
    if (const auto found = shortcut_ ? shortcut_->detect(outputs, floor, classes) : std::nullopt)
      return *found;
    return {Values(graph_, tensors_.boxes, outputs), Values(graph_, tensors_.classes, outputs),
            Values(graph_, tensors_.scores, outputs), Values(graph_, tensors_.count, outputs)};
  }

  const Graph& graph_;
  SsdOutputs tensors_;
  size_t rows_per_box_ = 1;
  std::vector<int> taught_;
  std::optional<SsdShortcut> shortcut_;
};

/// The operator's own order never changes, in whatever order the graph lists its outputs.
std::optional<SsdOutputs> outputs_of_operator(const Graph& graph) {
  for (const Operator& op : graph.operators) {
    if (!op.is_custom(kDetectionPostProcessOp) || op.outputs.size() != 4) continue;
    const std::vector<int> found = graph_outputs_from(graph, op);
    if (found.size() == 4) return SsdOutputs{found[0], found[1], found[2], found[3], &op};
  }
  return std::nullopt;
}

/// For a model that does its suppression with other operators: TensorFlow 1's order, or 2's.
std::optional<SsdOutputs> outputs_by_shape(const Graph& graph) {
  const std::vector<int>& out = graph.outputs;
  if (out.size() != 4) return std::nullopt;
  for (const SsdOutputs& order :
       {SsdOutputs{out[0], out[1], out[2], out[3]}, SsdOutputs{out[1], out[3], out[0], out[2]}}) {
    const Tensor& boxes = graph.tensors[order.boxes];
    const Tensor& scores = graph.tensors[order.scores];
    if (boxes.shape.size() == 3 && boxes.shape[2] == 4 && holds_reals(boxes) &&
        holds_reals(scores) && scores.elements() * 4 == boxes.elements() &&
        graph.tensors[order.classes].shape == scores.shape &&
        graph.tensors[order.count].elements() == 1) {
      return order;
    }
  }
  return std::nullopt;
}

}  // namespace

Reading read_ssd(const ModelFacts& facts) {
  if (!facts.allows(Task::kDetect)) return {};
  const Graph& graph = facts.graph;
  std::optional<SsdOutputs> tensors = outputs_of_operator(graph);
  if (!tensors) tensors = outputs_by_shape(graph);
  if (!tensors) return {};

  const int classes =
      tensors->post_process ? count_option(*tensors->post_process, "num_classes") : 0;
  return {.decoder = std::make_unique<SsdDecoder>(facts, *tensors),
          .task = Task::kDetect,
          .family = "SSD",
          .why = tensors->post_process
                     ? concat("it ends in ", kDetectionPostProcessOp)
                     : "its four outputs have the shapes of boxes, classes, scores and a count",
          .output = concat(classes ? count_classes(classes) + "; " : "",
                           "boxes after the model's own suppression, in TensorFlow ",
                           tensors->boxes == graph.outputs[0] ? 1 : 2, " order"),
          .classes = classes,
          .bears_nearest = true,
          .trained_range = InputRange::kMinusOneToOne,
          .fractions = {tensors->scores, tensors->boxes}};
}

}  // namespace tpu::vision
