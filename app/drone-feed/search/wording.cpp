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

std::string title_of(const Find& find) {
  return concat(plain_label(find.label), ' ', find.name,
                !find.place && find.pin() ? ", from the aircraft" : "");
}

std::string title_of(const Findings& findings) {
  return format_time(start_of(findings), "Sightings of %Y-%m-%d %H:%M UTC");
}

std::string area_of(const Coverage& ground) {
  const double area = ground.square_metres();
  return area < 10'000 ? with_decimals(area, 0) + " m²" : with_decimals(area / 10'000, 1) + " ha";
}

std::string moment_text(const Moment& moment) {
  return concat("At ", clock_text(std::chrono::duration<double>(moment.seconds)), " in ",
                plain_label(moment.file));
}

std::string precision_of(const Sighting& sighting) {
  if (!sighting.place && sighting.is_mark() && sighting.seen_from)
    return "This is where the aircraft was. The view has no position: " + sighting.why_no_place;
  if (!sighting.place) return "No position: " + sighting.why_no_place;
  return concat(sighting.moving ? "Moving, and last seen within " : "Within ",
                with_decimals(std::ceil(sighting.radius), 0), " m");
}

std::string evidence_of(const Sighting& sighting) {
  const bool is_confirmed = sighting.verdict == Verdict::kConfirmed;
  if (!sighting.score)
    return is_confirmed ? "Marked and confirmed by the pilot" : "Marked by the pilot";
  return concat("Score ", std::lround(*sighting.score * 100), " %, ", sighting.views, " views, ",
                is_confirmed ? "confirmed by the pilot" : "not yet judged");
}

}  // namespace tpu::feed
