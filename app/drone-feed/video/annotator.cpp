#include "app/drone-feed/video/annotator.h"

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/video/plans.h"

namespace tpu::feed {
namespace {

void set_or_reset(GstElement* element, const std::string& name, const Properties& properties) {
  if (properties.contains(name)) return set_property(element, name, properties.at(name));
  GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name.c_str());
  g_object_set_property(G_OBJECT(element), name.c_str(), g_param_spec_get_default_value(spec));
}

}  // namespace

Annotator::Annotator(const Settings& settings, FrameViewer on_clean, FrameHandler on_frame)
    : pipeline_("inference", plan_annotator(settings), {.on_frame = std::move(on_frame)}),
      infer_(pipeline_.find("tpuinfer")) {
  if (settings.sightings.is_on() || settings.once) {
    pipeline_.view_input_of(overlay(), std::move(on_clean));
  }
  pipeline_.start();
}

void Annotator::update(const std::string& name, const Properties& properties) {
  set_or_reset(infer_, name, properties);
  if (name == "threshold") end_weak_tracks(properties);
  if (name == "candidate-threshold") weak_pause_.reset();
}

void Annotator::restyle(const std::string& name, const Properties& properties) {
  set_or_reset(overlay(), name, properties);
}

// Weak detections keep a track alive, so what an earlier threshold let in would stay for as long as
// it is in view. They are withheld until the tracker has forgotten it.
void Annotator::end_weak_tracks(const Properties& properties) {
  GstElement* tracker = pipeline_.find("tputrack");
  if (!tracker) return;
  double memory_seconds = 0;
  g_object_get(tracker, "memory-time", &memory_seconds, nullptr);
  set_property(infer_, "candidate-threshold", "1");
  weak_pause_ = watch_interval(std::chrono::milliseconds(static_cast<int>(memory_seconds * 1000)),
                               [this, properties] { update("candidate-threshold", properties); });
}

void Annotator::announce() const {
  const InferenceStats now = stats();
  if (now.simulated) return say("Inference: a SIMULATED Coral; no real device is in use");
  if (now.backend == "cpu") return say("Inference: on the CPU");
  say("Inference: a Coral on USB (", now.device_state, ")");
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
  stats.problem = text("problem");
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
