#include <algorithm>
#include <iomanip>
#include <set>

#include "app/common/service.h"
#include "app/drone-feed/commands.h"
#include "app/drone-feed/flight/telemetry/demo_autopilot.h"
#include "app/drone-feed/flight/telemetry/locator.h"
#include "app/drone-feed/readiness.h"
#include "app/drone-feed/video/annotator.h"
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

using Chains = std::vector<std::pair<std::string, Chain>>;

Chains chains_of(const Plan& plan, const VideoSettings& video, const Inspection& found) {
  Chains chains = {{"source", found.source.chain}, {"inference", plan_annotator(video)}};
  if (plan.facts.needs_encoder) {
    const bool ribbon = found.source.chain.front().factory == "libcamerasrc";
    chains.emplace_back("encoder", expected_encoder(video, found.machine, ribbon));
  }
  for (const PartPlan& part : plan.parts) {
    if (!part.chain.empty()) chains.emplace_back(part.tag, part.chain);
  }
  return chains;
}

std::vector<std::string> missing_from(const Chains& chains, const Machine& machine) {
  std::set<std::string> missing;
  for (const auto& [heading, chain] : chains) {
    for (const ElementPlan& element : chain) {
      if (!machine.has_element(element.factory)) missing.insert(element.factory);
    }
  }
  return {missing.begin(), missing.end()};
}

}  // namespace

void print_check(const Plan& plan, bool shows_pipelines) {
  const auto video = VideoSettings::of(plan.settings);
  Inspection found{Machine::probe()};
  found.source = plan_source(video, found.machine);
  const Chains chains = chains_of(plan, video, found);
  found.missing_elements = missing_from(chains, found.machine);

  std::exception_ptr mistake;
  const auto attempt = [&](const std::string& tag, const std::function<void()>& check) {
    try {
      check();
    } catch (const Error& error) {
      found.obstacles[tag] = error.what();
      if (!mistake) mistake = std::current_exception();
    }
  };
  std::vector<std::string> warnings;
  const std::string lack = missing_download(video.inference.properties);
  if (lack.empty() && found.machine.has_element("tpuinfer")) {
    attempt("annotator", [&] { warnings = check_model(video.inference); });
  }
  for (const PartPlan& part : plan.parts) {
    const bool is_for_service =
        part.tag == "keeper" && belongs_to_service(plan.settings.text("sightings.folder"));
    if (part.check && part.stage == Stage::kOutput && !is_for_service)
      attempt(part.tag, part.check);
  }

  Readiness readiness = judge_readiness(plan, found);
  for (const Readiness::Answer* answer : readiness.all()) say(answer->line());
  say("");
  for (const auto& [heading, chain] : shows_pipelines ? chains : Chains()) {
    say(std::left, std::setw(11), heading + ':', describe(chain));
  }
  for (const PartPlan& part : plan.parts) {
    if (!part.summary.empty()) say(part.summary);
  }
  for (const std::string& factory : found.missing_elements)
    say("Note: this machine has no ", factory);
  if (!lack.empty()) say("Note: the model is not installed, so its classes were not checked");
  for (const std::string& text : warnings) warn("inference: ", text);
  const auto flight = FlightSettings::of(plan.settings);
  if (flight.view.has_lens() && !flies_demo(plan.facts.footage, flight))
    warn_of_missing_view(flight.view);
  if (mistake) std::rethrow_exception(mistake);
  say("The settings are valid.");
}

}  // namespace tpu::feed
