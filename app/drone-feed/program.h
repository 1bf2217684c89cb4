#pragma once

#include "app/common/computer.h"
#include "app/drone-feed/base/footage.h"
#include "app/drone-feed/config/live_settings.h"
#include "app/drone-feed/flight/telemetry/telemetry.h"
#include "app/drone-feed/search/searches.h"
#include "app/drone-feed/video/capture.h"

namespace tpu::feed {

/// What the parts share, and which parts there can be. Making it starts nothing.
struct Program {
  ~Program() { crew.finish(uptime() + std::chrono::hours(1)); }

  /// Throws Error for settings that do not go together.
  Plan plan(const Settings& settings, Facts known = {});
  Plan plan_review(const Settings& settings);
  /// Once the crew has finished, throws Error if sightings never reached their folder.
  void check_for_losses(const Settings& settings) const;

  Capture capture;
  Frames frames;
  Footage footage;
  Controls controls;
  AlertChannel alerts;
  Channel<const Status> reports;  // to be written on the picture
  Telemetry telemetry;
  const std::shared_ptr<Searches> shared_searches = std::make_shared<Searches>();
  Searches& searches = *shared_searches;
  Crew crew;
  const StatusReader status = [this, supply = Undervoltage()] {
    Status now = crew.status();
    now.undervoltage = supply.is_set();
    return now;
  };
  LiveSettings live{crew, [this](const Settings& settings) { return plan(settings); }};
};

}  // namespace tpu::feed
