// How sightings are put into words, for people to read.
#pragma once

#include <string>
#include <string_view>

#include "app/drone-feed/search/search.h"

namespace tpu::feed {

std::string with_decimals(double number, int decimals);
/// As in "2025-06-01T09:30:00.250Z".
std::string iso_time(UtcTime time);
/// By g_date_time_format()'s pattern.
std::string format_time(UtcTime time, const char* pattern);
/// One of eight, as in "NE".
std::string_view compass_point(double bearing);
/// As in "-40.219869, 118.127535".
std::string coordinates(Place place);
/// Text that stays text in XML and HTML.
std::string markup(std::string_view text);

/// Without the marks that would turn the text after it around.
std::string plain_label(const std::string& label);
/// As in "person 12".
std::string title_of(const Find& find);
/// As in "Sightings of 2025-06-01 09:30 UTC".
std::string title_of(const Findings& findings);
/// As in "850 m²" or "12.4 ha".
std::string area_of(const Coverage& ground);
/// As in "At 0:42 in feed-000003-20250601-093000.ts".
std::string moment_text(const Moment& moment);
/// Such as "Within 5 m", or why it has no position.
std::string precision_of(const Sighting& sighting);
/// Such as "Score 87 %, 12 views".
std::string evidence_of(const Sighting& sighting);

}  // namespace tpu::feed
