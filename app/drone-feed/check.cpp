#include "app/drone-feed/check.h"

#include <algorithm>
#include <iomanip>
#include <set>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/config/keys.h"
#include "app/drone-feed/flight/telemetry/demo_autopilot.h"
#include "app/drone-feed/flight/telemetry/locator.h"
#include "app/drone-feed/outputs/outputs.h"
#include "app/drone-feed/video/plans.h"
#include "models/store/catalogue.h"
#include "models/store/open_model.h"

namespace tpu::feed {
namespace {

/// The real format is known only once frames come; this is what the camera is asked for.
Chain expected_encoder(const Settings& settings, const Machine& machine, bool ribbon) {
  GstVideoInfo video;
  gst_video_info_set_format(&video, GST_VIDEO_FORMAT_NV12, settings.camera.width,
                            settings.camera.height);
  video.fps_n = settings.camera.fps;
  const bool hardware = settings.encoder.kind == "v4l2" || machine.has_element("v4l2h264enc");
  const Recipe best = best_recipe(settings.encoder, hardware);
  return plan_encoder(settings, ribbon ? best : std::max(best, Recipe::kHardwareCopy), video);
}

void check_outputs(const Settings& settings, const std::vector<OutputPlan>& left_out = {}) {
  for (const OutputPlan& output : plan_outputs(settings)) {
    if (output.check && !std::ranges::count(left_out, output.summary, &OutputPlan::summary)) {
      output.check();
    }
  }
}

/// Says so if the model is one of the catalogue's that has not been fetched. That is something that
/// this machine lacks, and no mistake in the settings, which may be meant for another.
std::string missing_download(const Settings& settings) {
  const std::string name = inference_properties(settings)["model"];
  if (!name.empty() && !store::look_up(name).entry) return "";
  try {
    store::find_model({.model = name, .session = {.backend = Backend::kUsb}});
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kNotFound) return error.what();
  }
  return "";
}

}  // namespace

std::vector<std::string> check_model(const Settings& settings) {
  // Until frames come, an element in its usual mode does all but open the Coral.
  Pipeline trial("inference", {raw_inlet(1), {"tpuinfer", inference_properties(settings)}, tap()},
                 {});
  trial.start();
  return trial.take_warnings();
}

void check_reload(const Settings& running, const Settings& fresh, bool is_inferring) {
  check_model(fresh);
  // A card that is out just now is no mistake in the file.
  check_outputs(fresh, plan_outputs(running));
  if (!is_inferring) return;
  Settings reloaded = running;
  for (const Key& key : all_keys()) {
    if (key.live) copy_property(key.property, fresh.inference, reloaded.inference);
  }
  if (inference_properties(reloaded) != inference_properties(fresh)) check_model(reloaded);
}

void print_check(const Settings& settings) {
  const Machine machine = Machine::probe();
  std::set<std::string> missing;
  const auto show = [&](const std::string& heading, const Chain& chain) {
    say(std::left, std::setw(11), heading + ':', describe(chain));
    for (const ElementPlan& element : chain) {
      if (!machine.has_element(element.factory)) missing.insert(element.factory);
    }
  };
  const SourcePlan source = plan_source(settings, machine);
  show("source", source.chain);
  show("inference", plan_annotator(settings));
  const std::vector<OutputPlan> outputs = plan_outputs(settings);
  if (needs_encoder(outputs)) {
    const bool ribbon = source.chain.front().factory == "libcamerasrc";
    show("encoder", expected_encoder(settings, machine, ribbon));
  }
  for (const OutputPlan& output : outputs) {
    if (!output.chain.empty()) show(output.heading, output.chain);
  }
  for (const OutputPlan& output : outputs) {
    if (!output.summary.empty()) say(output.summary);
  }
  if (!source.obstacle.empty()) say("Note: ", source.obstacle);
  for (const std::string& factory : missing) say("Note: this machine has no ", factory);
  if (const std::string lack = missing_download(settings); !lack.empty()) {
    say("Note: the model and its classes were not checked: ", lack);
  } else if (machine.has_element("tpuinfer")) {
    for (const std::string& text : check_model(settings)) warn("inference: ", text);
  }
  if ((settings.view.has_lens() || settings.sightings.is_on()) && !flies_demo(settings)) {
    warn_of_missing_view(settings);
  }
  check_outputs(settings);
  say("The settings are valid.");
}

}  // namespace tpu::feed
