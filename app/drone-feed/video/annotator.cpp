// Inference, tracking and drawing. It outlives any source, so the model is loaded once.
#include "app/drone-feed/video/annotator.h"

#include "app/drone-feed/base/part.h"
#include "app/drone-feed/video/capture.h"
#include "app/drone-feed/video/plans.h"

namespace tpu::feed {
namespace {

void set_or_reset(GstElement* element, const std::string& name, const Properties& properties) {
  if (properties.contains(name)) return set_property(element, name, properties.at(name));
  GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name.c_str());
  g_object_set_property(G_OBJECT(element), name.c_str(), g_param_spec_get_default_value(spec));
}

/// Gives the element `wanted` in place of `present`, and says which of them differ.
Properties update(GstElement* element, const Properties& present, const Properties& wanted) {
  Properties changed;
  std::ranges::set_symmetric_difference(present, wanted, std::inserter(changed, changed.end()));
  for (const auto& [name, value] : changed) set_or_reset(element, name, wanted);
  return changed;
}

class Annotator final : public Part {
 public:
  Annotator(const VideoSettings& settings, Capture& capture, Frames& frames,
            const Controls& controls, Channel<const Status>& reports);

  bool adopt(const Settings& settings) override;
  void describe(Status& status) const override;
  void announce() const override;
  void finish() override {
    if (settings_.mode != Mode::kSinglePass) pipeline_.drain();
  }

 private:
  void restyle();
  void end_weak_tracks();
  InferenceStats stats() const;

  const Controls& controls_;
  std::mutex mutex_;  // covers the three below
  VideoSettings settings_;
  Properties drawing_ = settings_.overlay.properties;  // as the overlay has them
  bool shows_boxes_ = true;
  Pipeline pipeline_;
  GstElement* const infer_ = pipeline_.find("tpuinfer");
  GstElement* const overlay_ = pipeline_.find("tpuoverlay");
  Watch weak_pause_;
  Subscription reports_, frames_;
};

Annotator::Annotator(const VideoSettings& settings, Capture& capture, Frames& frames,
                     const Controls& controls, Channel<const Status>& reports)
    : controls_(controls),
      settings_(settings),
      pipeline_("inference", plan_annotator(settings),
                {.on_frame = std::bind_front(&Frames::deliver, &frames)}) {
  if (GstElement* tracker = pipeline_.find("tputrack")) {
    pipeline_.view_input_of(tracker,
                            [&frames](const Frame& frame) { frames.inferred.send(frame); });
  }
  pipeline_.view_input_of(overlay_, [this, &frames](const Frame& frame) {
    frames.clean.send(frame);
    const std::lock_guard lock(mutex_);
    if (shows_boxes_ != controls_.boxes) restyle();
  });
  pipeline_.start();
  reports_ = reports.subscribe(
      [this, mode = settings.mode](const Status& status) { write_status(overlay_, status, mode); });
  frames_ = capture.for_annotator.subscribe([this, &frames](Frame& frame) {
    frames.unsearched.send(frame);
    pipeline_.push(std::move(frame));
  });
}

void Annotator::restyle() {
  Properties wanted = settings_.overlay.properties;
  shows_boxes_ = controls_.boxes;
  if (!shows_boxes_) wanted["style"] = "none";
  update(overlay_, drawing_, wanted);
  drawing_ = std::move(wanted);
}

bool Annotator::adopt(const Settings& settings) {
  const auto wanted = VideoSettings::of(settings);
  const Properties changed =
      update(infer_, settings_.inference.properties, wanted.inference.properties);
  if (changed.contains("threshold")) end_weak_tracks();
  const std::lock_guard lock(mutex_);
  settings_ = wanted;
  restyle();
  return true;
}

// Weak detections keep a track alive, so what an earlier threshold let in would stay for as long as
// it is in view. They are withheld until the tracker has forgotten it.
void Annotator::end_weak_tracks() {
  GstElement* tracker = pipeline_.find("tputrack");
  if (!tracker) return;
  double memory_seconds = 0;
  g_object_get(tracker, "memory-time", &memory_seconds, nullptr);
  set_property(infer_, "candidate-threshold", "1");
  weak_pause_ = watch_interval(from_seconds(memory_seconds), [this] {
    set_or_reset(infer_, "candidate-threshold", settings_.inference.properties);
    weak_pause_.reset();
  });
}

void Annotator::describe(Status& status) const {
  status.inference = stats();
  if (!status.inference.problem.empty())
    status.faults.push_back({.text = status.inference.problem});
}

void Annotator::announce() const {
  const InferenceStats now = stats();
  if (now.simulated) return say("Inference: a SIMULATED Coral; no real device is in use");
  if (now.backend == "cpu") return say("Inference: on the CPU");
  say("Inference: a Coral on USB (", now.device_state, ")");
}

InferenceStats Annotator::stats() const {
  Owned<GstStructure> fields;
  Owned<char> classes;
  g_object_get(infer_, "stats", Out(fields).get(), "classes", Out(classes).get(), nullptr);
  InferenceStats stats{.classes = classes ? classes.get() : ""};
  if (!fields) return stats;
  const auto text = [&](const char* name) {
    const char* value = gst_structure_get_string(fields.get(), name);
    return value ? value : "";
  };
  stats.backend = text("backend");
  stats.device_state = text("device-state");
  stats.problem = text("problem");
  gboolean simulated = FALSE;
  gst_structure_get_boolean(fields.get(), "simulated", &simulated);
  stats.simulated = simulated;
  gst_structure_get_uint64(fields.get(), "inferences", &stats.inferences);
  gst_structure_get_uint64(fields.get(), "faults", &stats.faults);
  gst_structure_get_uint64(fields.get(), "recoveries", &stats.recoveries);
  gst_structure_get_int(fields.get(), "tiles", &stats.tiles);
  gst_structure_get_int(fields.get(), "searched-width", &stats.searched_width);
  gst_structure_get_double(fields.get(), "frame-rate", &stats.frame_rate);
  gst_structure_get_double(fields.get(), "inference-rate", &stats.inference_rate);
  gst_structure_get_double(fields.get(), "result-age-ms", &stats.result_age_ms);
  if (double heat = 0; gst_structure_get_double(fields.get(), "temperature", &heat)) {
    stats.temperature = heat;
  }
  return stats;
}

}  // namespace

std::vector<std::string> check_model(const InferenceSettings& inference) {
  const Loop unheard;
  // Until frames come, an element in its usual mode does all but open the Coral.
  Pipeline trial("inference", {inlet("trial"), {"tpuinfer", inference.properties}, tap()}, {});
  trial.start();
  return trial.take_warnings();
}

void check_classes(const Settings& settings, const std::string& classes) try {
  InferenceSettings inference = VideoSettings::of(settings).inference;
  inference.properties["classes"] = classes;
  check_model(inference);
} catch (const Error& error) {
  // Any other fault of the model is the annotator's to report.
  if (std::string_view(error.what()).starts_with("classes: ")) throw;
}

void write_status(GstElement* overlay, const Status& status, Mode mode) {
  set_property(overlay, "banner", status.banner);
  if (mode == Mode::kSinglePass) return;
  set_property(overlay, "status", status.facts.shows_status ? status_line(status) : "");
  // Nobody reads the log of an unattended run, so its first fault goes on the picture.
  const bool shows_fault = mode == Mode::kUnattended && !status.faults.empty();
  set_property(overlay, "warning", shows_fault ? printable(redact(status.faults[0].text)) : "");
}

template <>
void plan_part<"annotator">(Plan& plan, Capture& capture, Frames& frames, Controls& controls,
                            Channel<const Status>& reports) {
  plan.declare<InferenceSettings, OverlaySettings>();
  const auto video = VideoSettings::of(plan.settings);
  plan.facts.tracks = video.inference.track;
  plan.facts.shows_status = video.overlay.status_line;
  for (const auto& [name, value] : video.inference.properties) {
    plan.facts.defaults["inference." + name] = value;
  }
  const auto open = [&, video, attempts = std::make_shared<int>()] {
    // A mistake that is retried must not have the Coral opened and closed each time.
    if ((*attempts)++ > 0) check_model(video.inference);
    return std::make_unique<Annotator>(video, capture, frames, controls, reports);
  };
  plan.add({.tag = "annotator",
            .name = "inference",
            .stage = Stage::kAnnotator,
            .check = [video] { check_model(video.inference); },
            .open = open});
}

}  // namespace tpu::feed
