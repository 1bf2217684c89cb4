// A run in the formats that mapping programs import, and as a page. Each leaves out the sightings
// that were dismissed.
#pragma once

#include <string>

#include "app/drone-feed/search/sighting.h"

namespace tpu::feed {

inline constexpr const char* kReportFile = "report.html";

std::string to_geojson(const RunRecord& run);
std::string to_kml(const RunRecord& run);
std::string to_gpx(const RunRecord& run);
std::string to_report(const RunRecord& run);

/// Those that the files hold, in order.
std::vector<const Sighting*> shown_sightings(const RunRecord& run);
/// As in "Sightings of 2025-06-01 09:30 UTC".
std::string title_of(const RunRecord& run);

}  // namespace tpu::feed
