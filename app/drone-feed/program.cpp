#include "app/drone-feed/program.h"

#include "app/drone-feed/video/annotator.h"

namespace tpu::feed {

Plan Program::plan(const Settings& settings, Facts known) {
  Plan plan{settings, std::move(known)};
  plan_part<"source">(plan, capture, frames);
  plan_part<"annotator">(plan, capture, frames, controls, reports);
  plan_part<"display">(plan, frames);
  plan_part<"udp">(plan, frames);
  plan_part<"publisher">(plan, frames);
  plan_part<"recorder">(plan, frames, controls, telemetry, footage);
  plan_part<"results">(plan, frames);
  plan_part<"snapshot">(plan, frames);
  plan_part<"view and switches">(plan, frames, telemetry, controls);
  plan_part<"spotter">(plan, frames, telemetry, searches, footage, controls, alerts, reports,
                       check_classes);
  plan_part<"lookout">(plan, frames, telemetry, reports, alerts);
  plan_part<"keeper">(plan, searches);
  plan_part<"page">(plan, frames, telemetry, searches, controls, live, status);
  plan_part<"rtsp">(plan, frames);
  plan_part<"encoder">(plan, frames);
  plan_part<"mavlink">(plan, telemetry, alerts, controls, frames, status);
  plan_part<"msp">(plan, telemetry, alerts);
  plan_part<"log replay">(plan, telemetry, frames);
  plan_part<"demo autopilot">(plan, frames, telemetry);
  plan_part<"terrain">(plan, telemetry, frames);
  return plan;
}

Plan Program::plan_review(const Settings& settings) {
  Plan plan{settings, {.finds_sightings = true, .is_review = true}};
  plan_part<"keeper">(plan, searches);
  plan_part<"page">(plan, frames, telemetry, searches, controls, live, status);
  return plan;
}

void Program::check_for_losses(const Settings& settings) const {
  const std::string folder = settings.get<SightingSettings>().folder;
  if (!folder.empty()) searches.report_losses(folder);
}

}  // namespace tpu::feed
