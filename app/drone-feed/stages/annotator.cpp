#include "app/drone-feed/stages/annotator.h"

#include "app/drone-feed/plan/plans.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

void reset_property(GstElement* element, const std::string& name) {
  GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name.c_str());
  g_object_set_property(G_OBJECT(element), name.c_str(), g_param_spec_get_default_value(spec));
}

}  // namespace

Annotator::Annotator(const Settings& settings, FrameHandler on_frame, ResultHandler on_result)
    : on_result_(std::move(on_result)),
      pipeline_("inference", plan_annotator(settings),
                {.on_frame = std::move(on_frame),
                 .on_error = [](const std::string& text) { fail(ErrorCode::kIo, text); },
                 .on_element_message = [this](GstMessage* message) { on_message(message); }}),
      infer_(pipeline_.find("tpuinfer")),
      reporter_(pipeline_.find("tputrack")) {
  if (!reporter_) reporter_ = infer_;
  pipeline_.start();
}

void Annotator::on_message(GstMessage* message) const {
  if (GST_MESSAGE_SRC(message) != GST_OBJECT(reporter_)) return;
  const GstStructure* fields = gst_message_get_structure(message);
  const char* json = gst_structure_get_string(fields, "json");
  gboolean fresh = FALSE;  // tputrack also reports the frames between two inferences
  if (json && gst_structure_get_boolean(fields, "fresh", &fresh) && fresh) on_result_(json);
}

void Annotator::set_status(const std::string& text) {
  set_property(pipeline_.find("tpuoverlay"), "status", text);
}

void Annotator::update(const std::string& name, const Properties& properties) {
  const auto given = properties.find(name);
  if (given == properties.end()) {
    reset_property(infer_, name);
  } else {
    set_property(infer_, name, given->second);
  }
  if (name == "threshold") end_weak_tracks();
}

// Weak detections keep a track alive, so what an earlier threshold let in would stay for as long as
// it is in view. They are withheld until the tracker has forgotten it.
void Annotator::end_weak_tracks() {
  set_property(infer_, "candidate-threshold", "1");
  weak_pause_ = watch_interval(std::chrono::seconds(2), [this] {
    reset_property(infer_, "candidate-threshold");
    weak_pause_.reset();
  });
}

InferenceStats Annotator::stats() const {
  Owned<GstStructure> fields;
  g_object_get(infer_, "stats", Out(fields).get(), nullptr);
  InferenceStats stats;
  if (!fields) return stats;
  const auto text = [&](const char* name) {
    const char* value = gst_structure_get_string(fields.get(), name);
    return value ? value : "";
  };
  stats.backend = text("backend");
  stats.device_state = text("device-state");
  gboolean simulated = FALSE;
  gst_structure_get_boolean(fields.get(), "simulated", &simulated);
  stats.simulated = simulated;
  gst_structure_get_uint64(fields.get(), "inferences", &stats.inferences);
  gst_structure_get_uint64(fields.get(), "faults", &stats.faults);
  gst_structure_get_uint64(fields.get(), "recoveries", &stats.recoveries);
  gst_structure_get_double(fields.get(), "frame-rate", &stats.frame_rate);
  gst_structure_get_double(fields.get(), "inference-rate", &stats.inference_rate);
  gst_structure_get_double(fields.get(), "result-age-ms", &stats.result_age_ms);
  if (double heat = 0; gst_structure_get_double(fields.get(), "temperature", &heat)) {
    stats.temperature = heat;
  }
  return stats;
}

}  // namespace tpu::feed
