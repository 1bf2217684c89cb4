// Findings in the formats that mapping programs import, and as a page.
#pragma once

#include <string>

#include "app/drone-feed/search/search.h"

namespace tpu::feed {

inline constexpr const char* kReportFile = "report.html";
inline constexpr const char* kSearchedFile = "searched.geojson";

std::string to_geojson(const Findings& findings);
std::string to_kml(const Findings& findings);
std::string to_gpx(const Findings& findings);
std::string to_report(const Findings& findings);
/// The searched ground alone.
std::string searched_to_geojson(const Findings& findings);

}  // namespace tpu::feed
