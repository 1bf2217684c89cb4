#include "tests/plugins/vision/track/mot_metrics.h"

#include <algorithm>
#include <map>

#include "plugins/vision/track/assignment.h"

namespace tpu::test {
namespace {

using vision::Assignment;
using vision::MotRow;

struct FrameRows {
  std::vector<MotRow> truths, tracks;
};

/// For each true identity and each track, the frames in which they overlap.
using Overlaps = std::map<std::pair<int, int>, int>;

/// The most frames that can be right with one track for each true identity.
int best_identity_total(const Overlaps& overlaps) {
  std::map<int, int> rows, columns;
  for (const auto& [pair, frames] : overlaps) {
    rows.emplace(pair.first, rows.size());
    columns.emplace(pair.second, columns.size());
  }
  Assignment assignment;
  assignment.start(static_cast<int>(rows.size()), static_cast<int>(columns.size()));
  for (const auto& [pair, frames] : overlaps) {
    assignment.offer(rows[pair.first], columns[pair.second], static_cast<float>(frames));
  }
  const std::span<const int> column_of = assignment.solve();
  int total = 0;
  for (const auto& [pair, frames] : overlaps) {
    if (column_of[rows[pair.first]] == columns[pair.second]) total += frames;
  }
  return total;
}

}  // namespace

MotScore score_tracks(std::span<const MotRow> truth, std::span<const MotRow> tracks) {
  std::map<int, FrameRows> frames;
  for (const MotRow& row : truth) {
    if (row.score != 0) frames[row.frame].truths.push_back(row);
  }
  for (const MotRow& row : tracks) frames[row.frame].tracks.push_back(row);

  MotScore score;
  Overlaps overlaps;
  Assignment assignment;
  std::map<int, MotRow> last_match;  // by true identity
  int matches = 0;
  for (const auto& [frame, rows] : frames) {
    const int truths = static_cast<int>(rows.truths.size());
    const int found = static_cast<int>(rows.tracks.size());
    score.truths += truths;
    assignment.start(truths, found);
    for (int t = 0; t < truths; ++t) {
      const auto last = last_match.find(rows.truths[t].id);
      for (int f = 0; f < found; ++f) {
        const float iou = intersection_over_union(rows.truths[t].box, rows.tracks[f].box);
        if (iou < 0.5F) continue;
        ++overlaps[{rows.truths[t].id, rows.tracks[f].id}];
        // A pair from the frame before stands for as long as it overlaps.
        const bool stands = last != last_match.end() && last->second.frame == frame - 1 &&
                            last->second.id == rows.tracks[f].id;
        assignment.offer(t, f, iou + (stands ? 1000.0F : 0.0F));
      }
    }
    const std::span<const int> track_of = assignment.solve();
    for (int t = 0; t < truths; ++t) {
      if (track_of[t] == Assignment::kNone) continue;
      const MotRow& track = rows.tracks[track_of[t]];
      MotRow& last = last_match.try_emplace(rows.truths[t].id, track).first->second;
      score.switches += last.id != track.id;
      last = track;
      ++matches;
    }
  }
  const int reported = static_cast<int>(tracks.size());
  score.misses = score.truths - matches;
  score.false_positives = reported - matches;
  const int errors = score.misses + score.false_positives + score.switches;
  score.mota = 100 - 100.0 * errors / std::max(score.truths, 1);
  score.idf1 = 200.0 * best_identity_total(overlaps) / std::max(score.truths + reported, 1);
  return score;
}

}  // namespace tpu::test
