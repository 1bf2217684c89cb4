#include "plugins/vision/analyzer.h"

#include "plugins/vision/decode/decoder.h"
#include "plugins/vision/decode/host_load.h"
#include "plugins/vision/decode/input.h"
#include "plugins/vision/labels/labels.h"
#include "plugins/vision/labels/model_labels.h"
#include "tpuinfer/file.h"

namespace tpu::vision {
namespace {

/// From the most distinctive outputs to the least.
constexpr Reading (*kFamilies[])(const Evidence&) = {
    read_ssd,          read_posenet, read_movenet, read_classifier,
    read_segmentation, read_filter,  read_yolo};

std::string describe_all(const Graph& graph, const std::vector<int>& tensors) {
  std::string text;
  for (const int index : tensors)
    text += concat(text.empty() ? "" : ", ", describe(graph.tensors[index]));
  return text;
}

Reading recognise(const Evidence& evidence) {
  std::vector<std::string> doubts;
  for (const auto read : kFamilies) {
    Reading reading = read(evidence);
    if (reading.decoder) return reading;
    doubts.insert(doubts.end(), reading.warnings.begin(), reading.warnings.end());
  }
  if (!evidence.allows(Task::kRaw)) {
    fail(ErrorCode::kInvalidArgument, "task=", to_string(evidence.options.task),
         " does not fit a model that gives ", describe_all(evidence.graph, evidence.graph.outputs),
         "; use task=auto, or task=raw for the tensors themselves");
  }
  Reading reading = read_raw(evidence);
  reading.warnings = std::move(doubts);
  return reading;
}

/// A model still runs if the labels inside it are damaged.
LabelFile own_labels(const Model& model, std::vector<std::string>& warnings) {
  try {
    return labels_in_model(model).value_or(LabelFile{});
  } catch (const Error& error) {
    warnings.push_back(concat(error.what(), "; labels-file can give the names"));
    return {};
  }
}

struct ChosenLabels {
  LabelFile file;
  std::string source;
};

ChosenLabels choose_labels(const LabelFile& own, const AnalyzerOptions& options) {
  if (options.labels_file.empty() && !own.names.empty()) return {own, "the archive in the model"};
  const auto& path =
      options.labels_file.empty() ? options.fallback_labels_file : options.labels_file;
  if (path.empty()) return {};
  const Bytes bytes = read_file(path, "label file", kLabelFileBytes);
  return {parse_label_file(bytes, path.string()), path.string()};
}

Labels fit_labels(ChosenLabels chosen, const Reading& reading, Interpretation& told) {
  if (chosen.file.names.empty()) chosen = {{.names = reading.usual_labels}, "the model's family"};
  Labels labels(std::move(chosen.file), reading.classes);
  told.labels = labels.size() == 0 ? "none, so classes go by number; labels-file can name them"
                                   : concat(labels.size(), ", from ", chosen.source);
  if (labels.misfit()) {
    told.warnings.push_back(
        concat(chosen.source, ": ", *labels.misfit(), "; set labels-file to the model's own list"));
  }
  return labels;
}

}  // namespace

struct Analyzer::State {
  const Model& model;
  Interpretation interpretation;
  std::optional<TensorFormat> picture;
  Labels labels;
  std::unique_ptr<Decoder> decoder;
};

Analyzer::Analyzer(const Model& model, const AnalyzerOptions& options)
    : state_(std::make_unique<State>(State{model})) {
  const Model& plain = model.wrapped() ? *model.wrapped() : model;
  Interpretation& told = state_->interpretation;
  std::optional<TensorFormat>& picture = state_->picture = picture_of(plain.graph());
  const LabelFile own = own_labels(plain, told.warnings);
  ChosenLabels chosen = choose_labels(own, options);

  Reading reading = recognise({plain.graph(), model.graph(), options, picture, own, chosen.file});
  told.task = reading.task;
  told.fit = options.fit == Fit::kAuto ? reading.fit : options.fit;
  told.family = reading.family;
  told.output = reading.output;
  told.warnings.insert(told.warnings.end(), reading.warnings.begin(), reading.warnings.end());
  if (picture) {
    choose_levels(plain, options.input_range, reading, *picture, told);
  } else {
    told.input = "tensors, not a picture";
  }
  if (const auto warning = host_load_warning(plain)) told.warnings.push_back(*warning);
  state_->labels = fit_labels(std::move(chosen), reading, told);
  state_->decoder = std::move(reading.decoder);
}

Analyzer::~Analyzer() = default;

const Interpretation& Analyzer::interpretation() const { return state_->interpretation; }

Scaler Analyzer::make_scaler(const FrameFormat& frame, bool flipped) const {
  if (!state_->picture) {
    const Graph& graph = state_->model.graph();
    fail(ErrorCode::kUnsupported, state_->model.name(), " takes ",
         describe_all(graph, graph.inputs),
         ", not one RGB or grey picture; 'tpuctl run --tensor' can run it");
  }
  TensorFormat picture = *state_->picture;
  picture.flipped = flipped;
  return {frame, picture, state_->interpretation.fit};
}

std::vector<int> Analyzer::parse_classes(std::string_view list) const {
  return state_->labels.parse_classes(list);
}

Result Analyzer::decode(Outputs& outputs, const Placement& placement,
                        const DecodeSettings& settings) {
  Result result;
  result.task = state_->interpretation.task;
  state_->decoder->decode(outputs, placement, settings, result);
  const auto name_all = [&](auto& list) {
    for (auto& entry : list) entry.label = state_->labels.name(entry.class_id);
  };
  name_all(result.objects);
  name_all(result.candidates);
  name_all(result.classes);
  name_all(result.areas);
  for (ClassArea& area : result.areas)
    area.background = state_->labels.is_background(area.class_id);
  return result;
}

}  // namespace tpu::vision
