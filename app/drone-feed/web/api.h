// The JSON that the page sends and receives. docs/web.md describes it.
#pragma once

#include "app/drone-feed/config/live_settings.h"
#include "app/drone-feed/flight/telemetry/history.h"
#include "app/drone-feed/outputs/recordings.h"
#include "app/drone-feed/search/runs.h"

namespace tpu::feed {

/// What can change while running.
struct PageSettings {
  LiveSettings::Values values;
  std::optional<bool> record;  // the switch, if there is a folder to record in
};

/// What the status needs beyond Status.
struct PageFacts {
  uint64_t frames = 0;
  int run_number = 0;  // of the sightings' folder, once there is one
  Aircraft aircraft;
  PageSettings settings;
  std::optional<uint64_t> free_bytes;
  bool has_password = false;
};

struct StreamStart {
  bool resumed = false;
  std::string run;  // its alias
  bool is_review = false, is_present = true;
};

struct SettingsChange {
  Properties values;
  std::optional<bool> record;
};

std::string status_json(const Status& status, const PageFacts& facts);
std::string settings_json(const PageSettings& settings);
std::string start_json(const StreamStart& start);
std::string files_json(const Runs& runs, const Recordings& recordings);
/// Adds a warning to an object, for what was taken but is not on the disk.
std::string with_warning(const std::string& object, const std::string& text);
std::string error_json(const std::string& text);

/// These two throw Error.
SettingsChange parse_settings(const std::string& body, const LiveSettings::Values& live);
Verdict parse_verdict(const std::string& body);

}  // namespace tpu::feed
