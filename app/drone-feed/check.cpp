#include <algorithm>
#include <iomanip>
#include <set>

#include "app/drone-feed/commands.h"
#include "app/drone-feed/flight/telemetry/demo_autopilot.h"
#include "app/drone-feed/flight/telemetry/locator.h"
#include "app/drone-feed/video/annotator.h"
#include "app/drone-feed/video/plans.h"
#include "models/store/catalogue.h"
#include "models/store/open_model.h"

namespace tpu::feed {
namespace {

/// The real format is known only once frames come; this is what the camera is asked for.
Chain expected_encoder(const VideoSettings& settings, const Machine& machine, bool ribbon) {
  GstVideoInfo video;
  gst_video_info_set_format(&video, GST_VIDEO_FORMAT_NV12, settings.camera.width,
                            settings.camera.height);
  video.fps_n = settings.camera.fps;
  const bool hardware = settings.encoder.kind == "v4l2" || machine.has_element("v4l2h264enc");
  const Recipe best = best_recipe(settings.encoder, hardware);
  return plan_encoder(settings, ribbon ? best : std::max(best, Recipe::kHardwareCopy), video);
}

/// Says so if the model is one of the catalogue's that has not been fetched. That is something that
/// this machine lacks, and no mistake in the settings, which may be meant for another.
std::string missing_download(Properties inference) {
  const std::string name = inference["model"];
  if (!name.empty() && !store::look_up(name).entry) return "";
  try {
    store::find_model({.model = name, .session = {.backend = Backend::kUsb}});
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kNotFound) return error.what();
  }
  return "";
}

}  // namespace

void print_check(const Plan& plan) {
  const auto video = VideoSettings::of(plan.settings);
  const Machine machine = Machine::probe();
  std::set<std::string> missing;
  const auto show = [&](const std::string& heading, const Chain& chain) {
    say(std::left, std::setw(11), heading + ':', describe(chain));
    for (const ElementPlan& element : chain) {
      if (!machine.has_element(element.factory)) missing.insert(element.factory);
    }
  };
  const SourcePlan source = plan_source(video, machine);
  show("source", source.chain);
  show("inference", plan_annotator(video));
  if (plan.facts.needs_encoder) {
    const bool ribbon = source.chain.front().factory == "libcamerasrc";
    show("encoder", expected_encoder(video, machine, ribbon));
  }
  for (const PartPlan& part : plan.parts) {
    if (!part.chain.empty()) show(part.tag, part.chain);
  }
  for (const PartPlan& part : plan.parts) {
    if (!part.summary.empty()) say(part.summary);
  }
  if (!source.obstacle.empty()) say("Note: ", source.obstacle);
  for (const std::string& factory : missing) say("Note: this machine has no ", factory);
  if (const std::string lack = missing_download(video.inference.properties); !lack.empty()) {
    say("Note: the model and its classes were not checked: ", lack);
  } else if (machine.has_element("tpuinfer")) {
    for (const std::string& text : check_model(video.inference)) warn("inference: ", text);
  }
  const auto flight = FlightSettings::of(plan.settings);
  if ((flight.view.has_lens() || plan.facts.finds_sightings) &&
      !flies_demo(plan.facts.footage, flight)) {
    warn_of_missing_view(flight.view);
  }
  for (const PartPlan& part : plan.parts) {
    if (part.check && part.stage == Stage::kOutput) part.check();
  }
  say("The settings are valid.");
}

}  // namespace tpu::feed
