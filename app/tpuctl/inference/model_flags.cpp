#include "app/tpuctl/inference/model_flags.h"

#include "app/tpuctl/cli/text.h"

namespace tpu::ctl {
namespace {

using vision::BoxFormat;
using vision::InputRange;
using vision::Task;

template <class Value>
std::vector<std::pair<std::string, Value>> named(std::initializer_list<Value> values) {
  std::vector<std::pair<std::string, Value>> choices;
  for (const Value value : values) choices.emplace_back(to_string(value), value);
  return choices;
}

}  // namespace

void declare_coral(Flags& flags, store::ModelRequest& request) {
  flags.text("--device", "DEVICE", request.session.device,
             "The first free Coral (usb), usb:N, or a port such as usb:1-1.2");
  flags.choice("--clock", request.session.clock,
               named({ClockRate::kLow, ClockRate::kMedium, ClockRate::kHigh, ClockRate::kMax}),
               "The Coral's clock; at max its case can burn skin");
  flags.toggle("--large-chunks", request.session.large_chunks,
               "On USB 2.0, read 1024-byte chunks; Google's runtime avoids this");
  flags.path("--firmware", "FILE", request.firmware, "An image in place of the installed one");
}

void ModelFlags::declare_model(Flags& flags) {
  flags.group("Model");
  flags.text("MODEL,--model", "", request_.model, "A .tflite file, a catalogue name, or builtin");
  flags.require("MODEL");
  flags.list("--segments", "FILE", request_.segments,
             "A further file of a split model; repeat it, in order");
  flags.path("--labels-file", "FILE", analyzer_.labels_file,
             "Class names, in place of the model's or the catalogue's");
  flags.choice(
      "--task", analyzer_.task,
      named({Task::kAuto, Task::kClassify, Task::kDetect, Task::kPose, Task::kSegment, Task::kRaw}),
      "What the outputs mean");
  flags.choice("--fit", analyzer_.fit, kFits, "How a picture is fitted to the input");
  flags.choice("--box-format", analyzer_.box_format,
               {{"auto", BoxFormat::kAuto},
                {"centres", BoxFormat::kCentres},
                {"corners", BoxFormat::kCorners},
                {"centres-px", BoxFormat::kCentresInPixels},
                {"corners-px", BoxFormat::kCornersInPixels}},
               "How a YOLO model writes its boxes");
  flags.choice("--input-range", analyzer_.input_range,
               {{"auto", InputRange::kAuto},
                {"0..1", InputRange::kZeroToOne},
                {"-1..1", InputRange::kMinusOneToOne},
                {"0..255", InputRange::kZeroTo255},
                {"imagenet", InputRange::kImagenet}},
               "The values that the model expects for black to white");
}

void ModelFlags::declare_device(Flags& flags) {
  SessionOptions& session = request_.session;
  flags.group("Device");
  flags.choice("--backend", session.backend,
               named({Backend::kAuto, Backend::kUsb, Backend::kCpu, Backend::kSim}),
               "Where the model runs; sim is a simulated Coral");
  declare_coral(flags, request_);
  flags.choice("--kernels", session.kernels, named({Kernels::kFast, Kernels::kReference}),
               "Host arithmetic; reference equals TensorFlow Lite's reference kernels");
}

void ModelFlags::declare_results(Flags& flags) {
  flags.group("Results");
  flags.number("--threshold", decode_.threshold, 0, 1, "The lowest score of a detection");
  flags.number("--iou-threshold", decode_.iou_threshold, 0, 1,
               "The overlap at which the weaker of two boxes is dropped");
  flags.number("--max-detections", decode_.max_detections, 1, 10000, "The most objects reported");
  flags.number("--top-k", decode_.top_k, 1, 100000, "How many classes a classifier reports");
  flags.text("--classes", "LIST", classes_, "Names or numbers to keep, separated by commas");
}

store::ModelRequest ModelFlags::request() const {
  store::ModelRequest request = request_;
  request.session.on_warning = print_warning;
  return request;
}

vision::AnalyzerOptions ModelFlags::analyzer_options(
    const std::filesystem::path& catalogue_labels) const {
  vision::AnalyzerOptions options = analyzer_;
  options.fallback_labels_file = catalogue_labels;
  return options;
}

vision::DecodeSettings ModelFlags::decode_settings(const vision::Analyzer& analyzer) const {
  vision::DecodeSettings settings = decode_;
  if (!classes_.empty()) settings.classes = analyzer.parse_classes(classes_);
  return settings;
}

}  // namespace tpu::ctl
