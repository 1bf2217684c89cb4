#include "app/drone-feed/config/rules.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/base/network.h"
#include "app/drone-feed/plan/sensor.h"

namespace tpu::feed {
namespace {

using Text = const std::string&;
using Words = std::vector<std::string>;

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(ErrorCode::kInvalidArgument, parts...);
}

Rule between(double least, double most, ValueKind kind) {
  const char* noun = kind == ValueKind::kInteger ? "a whole number" : "a number";
  return {kind, concat(noun, " from ", least, " to ", most), [=](Text text) {
            const auto value = parse_number<double>(text);
            if (value >= least && value <= most) return;
            refuse(text, " is not between ", least, " and ", most, "; the nearest is ",
                   value > most ? most : least);
          }};
}

void check_listen(Text text) {
  if (!Endpoint::parse(text).address()) {
    refuse("'", text, "' needs a numeric address, such as 127.0.0.1, or 0.0.0.0 for all");
  }
}

void check_destination(Text text) {
  if (Endpoint::parse(text).port == 0) refuse("nothing can be sent to port 0");
}

void check_advertised(Text uri) {
  if (uri.find('@') != std::string::npos || redact(uri) != uri) {
    refuse("a URI with a user or password is never advertised, as MAVLink is not encrypted");
  }
  if ((!uri.starts_with("rtsp://") && !uri.starts_with("udp://")) || uri.size() >= 160) {
    refuse("it must start with rtsp:// or udp://, and be under 160 bytes");
  }
}

void check_sensor_mode(Text text) {
  if (text != "full" && text != "auto" && !parse_sensor_mode(text)) {
    refuse("'", text, "' is not full, auto, or WIDTH:HEIGHT:BITS such as 1640:1232:10");
  }
}

void check_source(Text text) {
  if (text.empty()) refuse("it is empty: give camera, /dev/videoN, a file, a URL or demo");
}

size_t edit_distance(Text from, Text to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (g_ascii_tolower(letter) == to[i - 1] ? 0 : 2);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

namespace rule {

Rule on_or_off() { return {ValueKind::kSwitch, "`true` or `false`"}; }
Rule text() { return {ValueKind::kText, "text"}; }
Rule path() { return {ValueKind::kPath, "a path"}; }
Rule list() { return {ValueKind::kList, "an array, or text with commas"}; }
Rule whole(int least, int most) { return between(least, most, ValueKind::kInteger); }
Rule real(double least, double most) { return between(least, most, ValueKind::kNumber); }

Rule one_of(const Words& words, ValueKind kind) {
  const auto check = [=](Text given) {
    if (std::find(words.begin(), words.end(), given) != words.end()) return;
    refuse("'", given, "' is not one of ", join(words, ", "), "; did you mean '",
           nearest(given, words), "'?");
  };
  return {kind, concat("`", join(words, "` | `"), "`"), check, words};
}

Rule source() {
  return {ValueKind::kText, "`camera`, /dev/videoN, a URL, a path or `demo`", check_source};
}

Rule sensor_mode() {
  return {ValueKind::kText, "`full`, `auto` or WIDTH:HEIGHT:BITS", check_sensor_mode};
}

Rule local_address() { return {ValueKind::kText, "ADDRESS:PORT", check_listen}; }
Rule destination() { return {ValueKind::kText, "HOST:PORT", check_destination}; }
Rule stream_uri() { return {ValueKind::kText, "an `rtsp://` or `udp://` URI", check_advertised}; }

}  // namespace rule

template <class Number>
Number parse_number(Text text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) {
    refuse("'", text, "' is not a ", std::is_integral_v<Number> ? "whole number" : "number");
  }
  return value;
}

template int parse_number(Text);
template double parse_number(Text);

std::string nearest(Text word, const Words& candidates) {
  // Relative to the lengths, or a short candidate would be near to everything.
  const auto distance = [&](Text other) {
    return static_cast<double>(edit_distance(word, other)) / (word.size() + other.size());
  };
  return *std::min_element(candidates.begin(), candidates.end(),
                           [&](Text a, Text b) { return distance(a) < distance(b); });
}

}  // namespace tpu::feed
