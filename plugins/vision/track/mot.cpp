#include "plugins/vision/track/mot.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <iomanip>

#include "plugins/vision/labels/encoding.h"
#include "plugins/vision/text.h"
#include "plugins/vision/track/track_set.h"
#include "plugins/vision/track/tracker.h"
#include "tpuinfer/error.h"
#include "tpuinfer/file.h"

namespace tpu::vision {
namespace {

constexpr size_t kMostBytes = size_t{256} << 20;
constexpr std::string_view kColumns[] = {"frame", "id", "left", "top", "width", "height", "score"};
enum Column : size_t { kFrame, kId, kLeft, kTop, kWidth, kHeight, kScore };
constexpr double kMostPixels = 1e6;

std::string_view unquoted(std::string_view field) {
  const bool quoted = field.size() >= 2 && field.front() == '"' && field.back() == '"';
  return quoted ? field.substr(1, field.size() - 2) : field;
}

/// Whether the line names the columns, as a spreadsheet's first does.
bool is_heading(std::string_view line) {
  return lower_case(line.substr(0, 8)).find("frame") != std::string::npos;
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

double parse_field(std::string_view field, size_t column, const Place& place) {
  const std::string_view name = kColumns[column];
  // A spreadsheet that puts semicolons between its columns has decimal commas.
  const std::optional<double> value = parse_real(replace_all(field, ",", "."));
  if (!value) place.refuse("the ", name, " '", printable(field), "' is not a number");
  const bool is_count = column == kFrame || column == kId;
  if (std::abs(*value) > (is_count ? INT_MAX : kMostPixels))
    place.refuse("the ", name, " ", printable(field), " is too large");
  if (is_count && *value != std::floor(*value))
    place.refuse("the ", name, " ", printable(field), " is not a whole number");
  if ((column == kFrame || column == kWidth || column == kHeight) && *value < 0)
    place.refuse("the ", name, " ", printable(field), " is negative");
  return *value;
}

MotRow parse_row(std::string_view line, const Place& place) {
  const std::string_view separators = line.find(';') != line.npos   ? ";"
                                      : line.find(',') != line.npos ? ","
                                                                    : " \t";
  std::array<double, std::size(kColumns)> values{0, 0, 0, 0, 0, 0, 1};
  size_t count = 0;
  for (; !line.empty(); ++count, line = trim(line)) {
    const std::string_view field = unquoted(trim(take_until(line, separators)));
    if (count >= values.size()) break;
    values[count] = parse_field(field, count, place);
  }
  if (count < kScore) place.refuse("the row ends before its ", kColumns[count]);
  const auto [frame, id, left, top, width, height, score] = values;
  return {static_cast<int>(frame),
          static_cast<int>(id),
          {static_cast<float>(left), static_cast<float>(top), static_cast<float>(left + width),
           static_cast<float>(top + height)},
          static_cast<float>(score)};
}

/// Some detectors are sure of nearly everything, and their scores just over 0.5 are mostly wrong.
float suitable_threshold(std::span<const MotRow> rows) {
  std::vector<float> scores{0.5F};
  for (const MotRow& row : rows) {
    if (row.score >= 0.5F) scores.push_back(std::min(row.score, 1.0F));
  }
  const auto median = scores.begin() + std::ssize(scores) / 2;
  std::nth_element(scores.begin(), median, scores.end());
  const float tenth_of_its_odds = *median / (*median + 10 * (1 - *median));
  return std::clamp(tenth_of_its_odds, 0.5F, 0.7F);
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
  std::ranges::stable_sort(result.objects, std::greater(), &Object::score);
}

}  // namespace

std::vector<MotRow> parse_mot(ByteView bytes, std::string_view name) {
  const std::optional<DecodedText> decoded = decode_text(bytes);
  if (!decoded) {
    fail(ErrorCode::kInvalidArgument, name,
         " is not text; give a MOTChallenge file such as det.txt");
  }
  const std::string spaced = replace_all(decoded->utf8, kNoBreakSpace, " ");
  std::string_view text = spaced;
  std::vector<MotRow> rows;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = trim(take_until(text, "\n"));
    if (line.empty() || line[0] == '#' || (rows.empty() && is_heading(line))) continue;
    rows.push_back(parse_row(line, {name, number}));
  }
  std::ranges::stable_sort(rows, {}, &MotRow::frame);
  return rows;
}

std::vector<MotRow> read_mot(const std::filesystem::path& path) {
  return parse_mot(read_file(path, "MOTChallenge file", kMostBytes), path.string());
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
  const float threshold = settings.threshold.value_or(suitable_threshold(detections));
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
    fill_result({first, end}, threshold, scored, result);
    tracks.update(result, pixels, frame / settings.fps, {});
    for (const Track& track : tracks.tracks()) {
      if (track.id && track.matched) rows.push_back({frame, track.id, track.box(), track.score});
    }
  }
  return rows;
}

}  // namespace tpu::vision
