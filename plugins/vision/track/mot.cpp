#include "plugins/vision/track/mot.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cmath>
#include <iomanip>

#include "plugins/vision/track/track_set.h"
#include "plugins/vision/track/tracker.h"
#include "tpuinfer/error.h"
#include "tpuinfer/file.h"

namespace tpu::vision {
namespace {

constexpr size_t kMostBytes = size_t{256} << 20;
constexpr std::string_view kColumns[] = {"frame", "id", "left", "top", "width", "height", "score"};
constexpr size_t kNeededColumns = 6;
constexpr double kMostPixels = 1e6;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kPadding = " \t\"";
  text.remove_prefix(std::min(text.find_first_not_of(kPadding), text.size()));
  return text.substr(0, text.find_last_not_of(kPadding) + 1);
}

/// Takes the text up to the first of the separators, and that separator.
std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::string_view taken = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

/// Whether the line names the columns, as a spreadsheet's first does.
bool is_heading(std::string_view line) {
  const std::string_view start = line.substr(0, 8);
  return start.find("rame") != start.npos || start.find("RAME") != start.npos;
}

struct Place {
  std::string_view file;
  size_t line;

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(ErrorCode::kInvalidArgument, file, ", line ", line, ": ", parts...,
         "; a MOTChallenge row is frame,id,left,top,width,height,score");
  }
};

std::string printable(std::string_view field) {
  std::string text(field.substr(0, 24));
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return text;
}

MotRow parse_row(std::string_view line, const Place& place) {
  const std::string_view separators = line.find_first_of(",;") == line.npos ? " \t" : ",;";
  std::array<double, std::size(kColumns)> values{0, 0, 0, 0, 0, 0, 1};
  size_t count = 0;
  for (; !line.empty(); ++count, line = trimmed(line)) {
    const std::string_view field = trimmed(take_until(line, separators));
    if (count >= values.size()) break;
    const std::optional<double> value = to_number(field);
    if (!value) place.refuse("the ", kColumns[count], " '", printable(field), "' is not a number");
    const bool is_count = count < 2;
    if (std::abs(*value) > (is_count ? INT_MAX : kMostPixels)) {
      place.refuse("the ", kColumns[count], " ", printable(field), " is too large");
    }
    if (is_count && *value != std::floor(*value)) {
      place.refuse("the ", kColumns[count], " ", printable(field), " is not a whole number");
    }
    if ((count == 0 || count == 4 || count == 5) && *value < 0) {
      place.refuse("the ", kColumns[count], " ", printable(field), " is negative");
    }
    values[count] = *value;
  }
  if (count < kNeededColumns) place.refuse("the row ends before its ", kColumns[count]);
  const auto [frame, id, left, top, width, height, score] = values;
  return {static_cast<int>(frame),
          static_cast<int>(id),
          {static_cast<float>(left), static_cast<float>(top), static_cast<float>(left + width),
           static_cast<float>(top + height)},
          static_cast<float>(score)};
}

/// Sorts one frame's rows into objects and candidates, best first.
void fill_result(std::span<const MotRow> rows, float threshold, bool scored, Result& result) {
  result.objects.clear();
  result.candidates.clear();
  for (const MotRow& row : rows) {
    const float score = scored ? row.score : 1;
    (score >= threshold ? result.objects : result.candidates)
        .push_back({.score = std::clamp(score, 0.0F, 1.0F), .box = row.box});
  }
  std::stable_sort(result.objects.begin(), result.objects.end(),
                   [](const Object& a, const Object& b) { return a.score > b.score; });
}

}  // namespace

std::vector<MotRow> parse_mot(std::string_view text, std::string_view name) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<MotRow> rows;
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t end = text.find_first_of("\r\n");
    const bool crlf = end != text.npos && text.substr(end, 2) == "\r\n";
    const std::string_view line = trimmed(take_until(text, "\r\n"));
    if (crlf) text.remove_prefix(1);
    if (line.empty() || line[0] == '#' || (rows.empty() && is_heading(line))) continue;
    rows.push_back(parse_row(line, {name, number}));
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [](const MotRow& a, const MotRow& b) { return a.frame < b.frame; });
  return rows;
}

std::vector<MotRow> read_mot(const std::filesystem::path& path) {
  const Bytes bytes = read_file(path, "MOTChallenge file", kMostBytes);
  return parse_mot({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, path.string());
}

std::string to_string(const MotRow& row) {
  return concat(row.frame, ',', row.id, std::fixed, std::setprecision(2), ',', row.box.left, ',',
                row.box.top, ',', row.box.width(), ',', row.box.height(), ',', row.score,
                ",-1,-1,-1");
}

std::vector<MotRow> track_mot(std::span<const MotRow> detections, const MotSettings& settings) {
  if (!(settings.fps >= 0.001 && settings.fps <= 100000)) {
    fail(ErrorCode::kInvalidArgument, "a frame rate of ", settings.fps,
         " cannot be used; give the video's frames a second, such as 25");
  }
  // A file with no scores has -1 in their place.
  const bool scored = std::any_of(detections.begin(), detections.end(),
                                  [](const MotRow& row) { return row.score != -1; });
  const View pixels{.cuts_boxes = false};
  TrackSet tracks(TrackerOptions().memory_time);
  Result result;
  std::vector<MotRow> rows;
  for (auto first = detections.begin(), end = first; first != detections.end(); first = end) {
    const int frame = first->frame;
    end = std::find_if(first, detections.end(), [&](const MotRow& r) { return r.frame != frame; });
    // Frames with no row are empty results, of which the last stands for all.
    if (first != detections.begin() && first[-1].frame < frame - 1) {
      tracks.update({}, pixels, (frame - 1) / settings.fps, {});
    }
    fill_result({first, end}, settings.threshold, scored, result);
    tracks.update(result, pixels, frame / settings.fps, {});
    for (const Track& track : tracks.tracks()) {
      if (track.id && track.matched) rows.push_back({frame, track.id, track.box(), track.score});
    }
  }
  return rows;
}

}  // namespace tpu::vision
