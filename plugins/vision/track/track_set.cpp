#include "plugins/vision/track/track_set.h"

#include <algorithm>
#include <climits>
#include <cmath>

namespace tpu::vision {
namespace {

constexpr size_t kUsualCount = 128;
constexpr float kSmallestSide = 1e-5F;
constexpr float kLargestSide = 1e7F;

// Intersections over union.
constexpr float kLeastOverlap = 0.25F;
constexpr float kLeastWeakOverlap = 0.4F;
constexpr float kOtherClassPenalty = 0.2F;
constexpr float kSameObject = 0.7F;

constexpr float kLostPenalty = 0.3F;  // for each second unseen: a fresh track has the first claim
constexpr float kTentativePenalty = 0.3F;
constexpr float kMostSurprise = 13.3F;  // 99 % of true matches, for four values
constexpr float kReachTime = 0.5F;
constexpr float kTentativeTime = 0.1F;

// A detection counts as its odds, and a track is shown from this sum on.
constexpr float kEnoughEvidence = 10.0F;
// Nor does it wait longer than this, in seconds; so with slow results it does not wait at all.
constexpr float kLongestWait = 0.09F;

float odds(float score) { return score / std::max(1 - score, 0.01F); }

}  // namespace

TrackSet::TrackSet(double memory) : memory_(memory), tracks_(kUsualCount) {
  strong_.reserve(kUsualCount);
  weak_.reserve(kUsualCount);
}

void TrackSet::clear() {
  count_ = 0;
  time_.reset();
}

void TrackSet::collect(const std::vector<Object>& objects,
                       std::vector<Detection>& detections) const {
  const auto sound = [](float side) { return side > kSmallestSide && side < kLargestSide; };
  detections.clear();
  for (const Object& object : objects) {
    const Box box = view_.clip(view_.box_of(object.box));
    if (sound(box.width()) && sound(box.height()) && std::isfinite(object.score)) {
      detections.push_back({&object, box});
    }
    if (detections.size() == kLimit) break;
  }
}

/// Positive if the two may be the same object.
float TrackSet::gain(Pass pass, const Track& track, const Box& expected,
                     const Detection& detection) const {
  const bool same_class = track.class_id() == detection.object->class_id;
  const float lost = static_cast<float>(*time_ - track.seen) - elapsed_;
  if (pass == Pass::kReach) {
    return same_class && lost < kReachTime ? kMostSurprise - track.surprise(detection.box) : 0;
  }
  const float overlap =
      intersection_over_union(expected, detection.box) - (same_class ? 0 : kOtherClassPenalty);
  if (!(overlap > (pass == Pass::kWeak ? kLeastWeakOverlap : kLeastOverlap))) return 0;
  return overlap / (1 + kLostPenalty * lost + (track.id ? 0 : kTentativePenalty));
}

void TrackSet::match(Pass pass, std::vector<Detection>& detections) {
  const int rows = static_cast<int>(count_), columns = static_cast<int>(detections.size());
  assignment_.start(rows, columns);
  for (int row = 0; row < rows; ++row) {
    const Track& track = tracks_[row];
    if (track.matched) continue;
    const Box expected = track.expected_box(view_);
    for (int column = 0; column < columns; ++column) {
      if (detections[column].taken) continue;
      const float value = gain(pass, track, expected, detections[column]);
      if (value > 0) assignment_.offer(row, column, value);
    }
  }
  const std::span<const int> column_of = assignment_.solve();
  for (int row = 0; row < rows; ++row) {
    if (column_of[row] == Assignment::kNone) continue;
    Detection& detection = detections[column_of[row]];
    detection.taken = true;
    tracks_[row].correct(*detection.object, pass != Pass::kWeak, view_, *time_);
    tracks_[row].evidence += odds(detection.object->score);
  }
}

void TrackSet::retire() {
  size_t kept = 0;
  for (Track& track : live()) {
    if (!track.matched) track.miss();
    if (*time_ - track.seen > (track.id ? memory_ : kTentativeTime)) continue;
    if (&track != &tracks_[kept]) std::swap(track, tracks_[kept]);
    ++kept;
  }
  count_ = kept;
}

void TrackSet::start_tracks() {
  for (const Detection& detection : strong_) {
    // Detectors often report one object twice, as a car and as a truck.
    const auto is_twin = [&](const Track& track) {
      return track.matched &&
             intersection_over_union(view_.clip(track.box()), detection.box) > kSameObject;
    };
    if (detection.taken || count_ == kLimit || std::any_of(live().begin(), live().end(), is_twin)) {
      continue;
    }
    if (count_ == tracks_.size()) tracks_.emplace_back();
    Track& track = tracks_[count_++];
    track.start(*detection.object, view_, *time_);
    track.evidence = odds(track.score);
  }
}

void TrackSet::update(const Result& result, const View& view, double time, const Sweep& camera) {
  const bool first = !time_;
  elapsed_ = static_cast<float>(time - time_.value_or(time));
  time_ = time;
  view_ = view;
  if (elapsed_ > 2 * memory_) count_ = 0;
  for (Track& track : live()) track.predict(elapsed_, camera);

  collect(result.objects, strong_);
  collect(result.candidates, weak_);
  match(Pass::kOverlap, strong_);
  match(Pass::kWeak, weak_);
  match(Pass::kReach, strong_);
  retire();
  start_tracks();

  for (Track& track : live()) {
    if (track.id || !track.matched) continue;
    if (first || track.evidence >= kEnoughEvidence || time - track.born + elapsed_ > kLongestWait) {
      track.id = last_id_ = last_id_ % INT_MAX + 1;
    }
  }
}

}  // namespace tpu::vision
