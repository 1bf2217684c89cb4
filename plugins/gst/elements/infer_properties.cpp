#include "plugins/gst/elements/infer_properties.h"

#include "plugins/gst/elements/model_properties.h"

namespace tpu::gst {
namespace {

using vision::BoxFormat;
using vision::Fit;
using vision::Task;

std::vector<GParamSpec*> interpretation_properties() {
  return {
      text_property({"labels-file", "Labels file",
                     "Class names: text with a name, or a number and a name, on each line; or "
                     "Ultralytics YAML or JSON. Unset: the labels inside the model, or the "
                     "catalogue's, or else class numbers"}),
      choice_property({"task", "Task", "What the model's outputs mean"}, "GstTpuTask",
                      {{Task::kAuto, "auto", "Recognised from the graph"},
                       {Task::kClassify, "classify", "Scores for the whole picture"},
                       {Task::kDetect, "detect", "Boxes around objects (SSD, YOLO)"},
                       {Task::kPose, "pose", "People's skeletons (MoveNet, PoseNet)"},
                       {Task::kSegment, "segment", "A class for each pixel"},
                       {Task::kRaw, "raw", "Undecoded tensors, in the buffer's TpuResultMeta"}}),
      choice_property({"fit", "Fit", "How a frame of another shape fills the model's input"},
                      "GstTpuFit",
                      {{Fit::kAuto, "auto", "Letterbox for YOLO, else stretch"},
                       {Fit::kStretch, "stretch", "The whole frame, distorted"},
                       {Fit::kLetterbox, "letterbox", "The whole frame, between grey bars"},
                       {Fit::kCrop, "crop", "The middle of the frame"}}),
      choice_property(
          {"box-format", "Box format",
           "How a YOLO model writes its boxes, for a graph that leaves it open"},
          "GstTpuBoxFormat",
          {{BoxFormat::kAuto, "auto", "Recognised from the graph"},
           {BoxFormat::kCentres, "centres", "Centre and size, in fractions of the input"},
           {BoxFormat::kCorners, "corners", "Two corners, in fractions of the input"},
           {BoxFormat::kCentresInPixels, "centres-px", "Centre and size, in pixels"},
           {BoxFormat::kCornersInPixels, "corners-px", "Two corners, in pixels"}}),
  };
}

std::vector<GParamSpec*> tuning_properties() {
  constexpr Change kAnyTime = Change::kWhilePlaying;
  const vision::DecodeSettings initial;
  return {
      fraction_property({"threshold", "Threshold",
                         "The lowest score of an object that is reported. A classifier reports "
                         "its top-k whatever their scores",
                         kAnyTime},
                        initial.threshold),
      fraction_property({"candidate-threshold", "Candidate threshold",
                         "Weaker detections, down to this score, travel on for tputrack, which "
                         "keeps a track alive with them. They are never drawn or reported",
                         kAnyTime},
                        initial.candidate_threshold),
      fraction_property({"iou-threshold", "Overlap threshold",
                         "Of two boxes of one class whose intersection over union is above this, "
                         "the weaker is dropped",
                         kAnyTime},
                        initial.iou_threshold),
      count_property(
          {"max-detections", "Most detections", "The most objects in one result", kAnyTime}, 1,
          G_MAXINT, initial.max_detections),
      count_property({"top-k", "Top k", "How many classes a classifier reports", kAnyTime}, 1,
                     G_MAXINT, initial.top_k),
      text_property({"classes", "Classes",
                     "The names or numbers to keep, between commas, as in \"person,car\". A label "
                     "that lists synonyms matches any of them. Unset: all",
                     kAnyTime}),
      count_property({"inference-interval", "Inference interval",
                      "Infer on at most one frame in this many; the others carry the latest "
                      "result. 1 is every frame",
                      kAnyTime},
                     1, 1'000'000, 1),
  };
}

std::vector<GParamSpec*> stream_properties() {
  return {
      choice_property(
          {"mode", "Mode", "Whether frames wait for their results"}, "GstTpuMode",
          {{Mode::kAuto, "auto", "Live if the source is, as a camera is; else blocking"},
           {Mode::kLive, "live",
            "Frames never wait and carry the latest result; a missing Coral is waited for"},
           {Mode::kBlocking, "blocking",
            "Every frame gets its own result; a missing Coral is an error"}}),
      flag_property({"overlay", "Overlay",
                     "Draw results on the frames. Turn it off before tputrack and tpuoverlay",
                     Change::kWhilePlaying},
                    true),
      text_property({"results-file", "Results file",
                     "A file to replace with one line of JSON for each inference. The same line "
                     "is the field 'json' of the element message 'tpuinfer-result'"}),
      g_param_spec_boxed("stats", "Statistics",
                         "The device's state and link, rates, the time of each stage, the age of "
                         "the latest result, and counts of faults and recoveries",
                         GST_TYPE_STRUCTURE,
                         static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)),
  };
}

void set_text(GstStructure* fields, const char* name, std::string_view text) {
  g_autofree char* valid = g_utf8_make_valid(std::string(text).c_str(), -1);
  gst_structure_set(fields, name, G_TYPE_STRING, valid, nullptr);
}

}  // namespace

std::vector<GParamSpec*> infer_properties() {
  std::vector<GParamSpec*> all = model_properties(
      "The path of a .tflite file, plain or compiled for the Edge TPU, or a name from 'tpuctl "
      "fetch'. Unset: the installed default detector, or else 'builtin'");
  for (const auto& group : {interpretation_properties(), tuning_properties(), stream_properties()})
    all.insert(all.end(), group.begin(), group.end());
  return all;
}

vision::AnalyzerOptions analyzer_options(const Properties& properties) {
  return {.task = properties.choice<Task>("task"),
          .fit = properties.choice<Fit>("fit"),
          .box_format = properties.choice<BoxFormat>("box-format"),
          .input_range = properties.choice<vision::InputRange>("input-range"),
          .labels_file = properties.text("labels-file")};
}

Tuning tuning_of(const Properties& properties) {
  return {.decode = {.threshold = properties.fraction("threshold"),
                     .candidate_threshold = properties.fraction("candidate-threshold"),
                     .iou_threshold = properties.fraction("iou-threshold"),
                     .max_detections = properties.count("max-detections"),
                     .top_k = properties.count("top-k")},
          .classes = properties.text("classes"),
          .interval = properties.count("inference-interval")};
}

GstStructure* stats_structure(const EngineStats& stats) {
  const SessionStats& device = stats.device;
  GstStructure* fields =
      gst_structure_new("tpuinfer-stats",                                                       //
                        "simulated", G_TYPE_BOOLEAN, gboolean{stats.backend == Backend::kSim},  //
                        "live", G_TYPE_BOOLEAN, gboolean{stats.live},                           //
                        "frames", G_TYPE_UINT64, stats.frames,                                  //
                        "prepared", G_TYPE_UINT64, stats.prepared,                              //
                        "inferences", G_TYPE_UINT64, stats.inferences,                          //
                        "frame-rate", G_TYPE_DOUBLE, stats.frame_rate,                          //
                        "inference-rate", G_TYPE_DOUBLE, stats.inference_rate,                  //
                        "result-age-ms", G_TYPE_DOUBLE, stats.result_age_ms,                    //
                        "scale-ms", G_TYPE_DOUBLE, stats.scale_ms,                              //
                        "inference-ms", G_TYPE_DOUBLE, stats.inference_ms,                      //
                        "decode-ms", G_TYPE_DOUBLE, stats.decode_ms,                            //
                        "draw-ms", G_TYPE_DOUBLE, stats.draw_ms,                                //
                        "caching-runs", G_TYPE_UINT64, device.caching_runs,                     //
                        "faults", G_TYPE_UINT64, device.faults,                                 //
                        "recoveries", G_TYPE_UINT64, device.recoveries, nullptr);
  set_text(fields, "backend", to_string(stats.backend));
  set_text(fields, "device-state", to_string(device.state));
  set_text(fields, "problem", device.problem);
  set_text(fields, "port", device.port);
  set_text(fields, "link-speed", to_string(device.speed));
  if (device.temperature_c)
    gst_structure_set(fields, "temperature", G_TYPE_DOUBLE, double{*device.temperature_c}, nullptr);
  return fields;
}

}  // namespace tpu::gst
