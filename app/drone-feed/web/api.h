// The JSON that the page sends and receives. docs/web.md describes it.
#pragma once

#include "app/drone-feed/outputs/output.h"
#include "app/drone-feed/web/archive.h"

namespace tpu::feed {

/// What the status needs beyond Status.
struct PageFacts {
  bool finds_sightings = false;
  std::optional<bool> record;  // the switch, if there is a folder to record in
  std::optional<uint64_t> free_bytes;
};

std::string status_json(const Status& status, const PageFacts& facts);
std::string settings_json(const Properties& live_settings, std::optional<bool> record);
std::string start_json(bool resumed, const std::string& run);
std::string archive_json(const Archive& archive);
/// Adds a warning to an object, for what was taken but is not on the disk.
std::string with_warning(const std::string& object, const std::string& text);
std::string error_json(const std::string& text);

/// These two throw Error.
SettingsChange parse_settings(const std::string& body);
Verdict parse_verdict(const std::string& body);

}  // namespace tpu::feed
