#include "app/drone-feed/search/wording.h"

#include <glib.h>

#include <charconv>
#include <cmath>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/base/owned.h"
#include "plugins/vision/text.h"

namespace tpu::feed {

std::string crop_file(int id) { return concat("pictures/", id, ".jpg"); }
std::string surroundings_file(int id) { return concat("pictures/", id, "-around.jpg"); }

std::string with_decimals(double number, int decimals) {
  char digits[400];  // holds any double
  return {digits,
          std::to_chars(digits, std::end(digits), number, std::chars_format::fixed, decimals).ptr};
}

std::string format_time(UtcTime time, const char* pattern) {
  g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
  g_autoptr(GDateTime) moment = g_date_time_add(epoch, time.time_since_epoch().count());
  return Owned<char>(g_date_time_format(moment ? moment : epoch, pattern)).get();
}

std::string iso_time(UtcTime time) {
  const std::string to_microseconds = format_time(time, "%Y-%m-%dT%H:%M:%S.%f");
  return to_microseconds.substr(0, to_microseconds.size() - 3) + 'Z';
}

std::string_view compass_point(double bearing) {
  constexpr std::string_view kPoints[] = {"N", "NE", "E", "SE", "S", "SW", "W", "NW"};
  return kPoints[std::lround(bearing / 45) & 7];
}

std::string coordinates(Place place) {
  return with_decimals(place.latitude, 6) + ", " + with_decimals(place.longitude, 6);
}

std::string markup(std::string_view text) {
  std::string safe = Owned<char>(g_markup_escape_text(printable(text).c_str(), -1)).get();
  // These are valid UTF-8, but no XML may hold them.
  for (const char* forbidden : {"\uFFFE", "\uFFFF"}) {
    safe = vision::replace_all(safe, forbidden, "\uFFFD");
  }
  return safe;
}

std::string plain_label(const std::string& label) {
  static GRegex* const marks = g_regex_new("[\u061C\u200E\u200F\u202A-\u202E\u2066-\u2069]",
                                           GRegexCompileFlags{}, GRegexMatchFlags{}, nullptr);
  return Owned<char>(g_regex_replace_literal(marks, printable(label).c_str(), -1, 0, "",
                                             GRegexMatchFlags{}, nullptr))
      .get();
}

std::string title_of(const Sighting& sighting) {
  return concat(plain_label(sighting.label), ' ', sighting.id);
}

std::string precision_of(const Sighting& sighting) {
  if (!sighting.place) return "No position: " + sighting.why_no_place;
  return concat(sighting.moving ? "Moving, and last seen within " : "Within ",
                with_decimals(std::ceil(sighting.radius), 0), " m");
}

std::string evidence_of(const Sighting& sighting) {
  if (!sighting.score) return "Marked by the pilot";
  return concat("Score ", std::lround(*sighting.score * 100), " %, ", sighting.views, " views",
                sighting.verdict == Verdict::kConfirmed ? ", confirmed by the pilot" : "");
}

}  // namespace tpu::feed
