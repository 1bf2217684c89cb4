#include "plugins/vision/analyzer.h"

#include "plugins/vision/decode/families.h"
#include "plugins/vision/decode/host_load.h"
#include "plugins/vision/labels/archive.h"
#include "plugins/vision/labels/labels.h"
#include "tpuinfer/file.h"

namespace tpu::vision {
namespace {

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

ChosenLabels read_labels(const std::filesystem::path& path) {
  const Bytes bytes = read_file(path, "label file", kLabelFileBytes);
  return {parse_label_file(bytes, path.string()), path.string()};
}

ChosenLabels choose_labels(const LabelFile& own, const AnalyzerOptions& options) {
  if (options.labels_file.empty() && !own.names.empty()) return {own, "the archive in the model"};
  const auto& path =
      options.labels_file.empty() ? options.fallback_labels_file : options.labels_file;
  return path.empty() ? ChosenLabels{} : read_labels(path);
}

/// Ultralytics saves a metadata.yaml beside its exports. Other models may have joined them since.
ChosenLabels labels_beside(const Model& model, const std::optional<TensorFormat>& picture,
                           std::vector<std::string>& warnings) {
  const std::filesystem::path path = model.path().parent_path() / "metadata.yaml";
  std::error_code ignored;
  if (model.path().empty() || !picture || !std::filesystem::is_regular_file(path, ignored))
    return {};
  try {
    ChosenLabels labels = read_labels(path);
    if (labels.file.input_width == 0 ? !labels.file.task.empty()
                                     : labels.file.input_width == picture->width &&
                                           labels.file.input_height == picture->height)
      return labels;
  } catch (const Error& error) {
    warnings.push_back(concat(error.what(), "; labels-file can give the names"));
  }
  return {};
}

/// An end-to-end YOLO model does not show how many classes it has.
bool is_labelled_by(const Reading& reading, const LabelFile& labels) {
  return reading.classes == 0 ? reading.fit == Fit::kLetterbox
                              : static_cast<size_t>(reading.classes) == labels.names.size();
}

Labels fit_labels(ChosenLabels chosen, const Reading& reading, Interpretation& told) {
  if (chosen.file.names.empty()) chosen = {{.names = reading.usual_labels}, "the model's family"};
  if (!chosen.file.warning.empty()) {
    told.warnings.push_back(concat(chosen.source, ": ", chosen.file.warning));
  }
  chosen.file.omits_background |= reading.background_first;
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
  bool bears_nearest = false;
};

Analyzer::Analyzer(const Model& model, const AnalyzerOptions& options)
    : state_(std::make_unique<State>(State{model})) {
  const Model& plain = model.wrapped() ? *model.wrapped() : model;
  Interpretation& told = state_->interpretation;
  std::optional<TensorFormat>& picture = state_->picture = picture_of(plain.graph());
  const LabelFile own = own_labels(plain, told.warnings);
  ChosenLabels chosen = choose_labels(own, options);
  const bool unlabelled = chosen.file.names.empty();
  if (unlabelled) chosen = labels_beside(plain, picture, told.warnings);

  const ModelFacts facts{plain, plain.graph(), model.graph(), options, picture, own, chosen.file};
  Reading reading = recognise(facts);
  if (unlabelled && !chosen.file.names.empty() && !is_labelled_by(reading, chosen.file)) {
    chosen = {};
    reading = recognise(facts);
  }
  told.task = reading.task;
  told.fit = options.fit == Fit::kAuto ? reading.fit : options.fit;
  told.family = reading.family;
  told.why = reading.why;
  told.output = reading.output;
  told.gives_picture = reading.gives_picture;
  told.warnings.insert(told.warnings.end(), reading.warnings.begin(), reading.warnings.end());
  if (picture) {
    picture->bars_after = reading.bars_after;
    picture->smooth = reading.smooth;
    choose_levels(plain, options.input_range, reading, *picture, told);
  } else {
    told.input = "tensors, not a picture";
  }
  if (const auto warning = host_load_warning(plain)) told.warnings.push_back(*warning);
  state_->labels = fit_labels(std::move(chosen), reading, told);
  state_->bears_nearest = reading.bears_nearest;
  state_->decoder = std::move(reading.decoder);
}

Analyzer::~Analyzer() = default;

const Interpretation& Analyzer::interpretation() const { return state_->interpretation; }

const TensorFormat& Analyzer::picture() const {
  if (!state_->picture) {
    const Graph& graph = state_->model.graph();
    fail(ErrorCode::kUnsupported, state_->model.name(), " takes ",
         describe_all(graph, graph.inputs),
         ", not one RGB or grey picture; 'tpuctl run --tensor' can run it");
  }
  return *state_->picture;
}

Scaler Analyzer::make_scaler(const FrameFormat& frame, bool flipped, Fit fit, bool nearest) const {
  TensorFormat tensor = picture();
  tensor.flipped = flipped;
  tensor.nearest = nearest && state_->bears_nearest;
  return {frame, tensor, fit == Fit::kAuto ? state_->interpretation.fit : fit};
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
