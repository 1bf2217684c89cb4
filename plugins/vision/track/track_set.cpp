#include "plugins/vision/track/track_set.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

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

constexpr float kEchoShare = 0.5F;  // of a box that lies inside another

// What weakens a pair's claim against others that overlap as much.
constexpr float kLostPenalty = 0.3F;  // for each second that the track was not seen
constexpr float kTentativePenalty = 1.0F;
constexpr float kYouthPenalty = 0.5F;
constexpr float kLowScorePenalty = 0.5F;

// A fast or seldom seen object may not overlap its track at all, and is matched by distance.
constexpr float kMostSurprise = 9.5F;  // 95 % of true matches, for four values
constexpr float kReachTime = 0.5F;     // seconds unseen, after which that is too wide a net

constexpr float kTentativeTime = 0.09F;  // seconds that an unconfirmed track may go unseen

// Detectors differ in what they call sure, so a detection's weight is its odds over the usual odds.
constexpr float kUsualMemory = 0.98F;
constexpr float kMostWeight = 2.0F;
// A track is shown once its weights come to this, or it has lasted this many seconds.
constexpr float kEnoughEvidence = 1.1F;
constexpr float kLongestWait = 0.7F;

float odds_of(float score) {
  const float bounded = std::clamp(score, 0.01F, 0.99F);
  return bounded / (1 - bounded);
}

}  // namespace

TrackSet::TrackSet(double memory) : memory_(memory), tracks_(kUsualCount) {
  strong_.reserve(kUsualCount);
  weak_.reserve(kUsualCount);
  contenders_.reserve(kUsualCount);
}

void TrackSet::clear() {
  count_ = 0;
  time_.reset();
}

void TrackSet::collect(const std::vector<Object>& objects,
                       std::vector<Detection>& detections) const {
  const auto sound = [](float side) { return side > kSmallestSide && side < kLargestSide; };
  detections.clear();
  if (objects.empty()) return;
  const float usual = std::exp(usual_odds_.value_or(0));
  for (const Object& object : objects) {
    const Box box = view_.clip(view_.box_of(object.box));
    if (sound(box.width()) && sound(box.height()) && std::isfinite(object.score)) {
      const float weight = usual_odds_ ? std::min(odds_of(object.score) / usual, kMostWeight) : 1;
      detections.push_back({&object, box, weight});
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
  const float shared =
      intersection_over_union(expected, detection.box) - (same_class ? 0 : kOtherClassPenalty);
  if (!(shared > (pass == Pass::kWeak ? kLeastWeakOverlap : kLeastOverlap))) return 0;
  const auto age = static_cast<float>(*time_ - track.born);
  const float penalty = kLostPenalty * lost + (track.id ? 0 : kTentativePenalty) +
                        kYouthPenalty / (1 + age) +
                        kLowScorePenalty * (1 - std::min(detection.weight, 1.0F));
  return shared / (1 + penalty);
}

void TrackSet::choose_contenders(const Result& result) {
  contenders_.clear();
  if (strong_.empty() && weak_.empty()) return;
  const bool everywhere = !result.partial || result.regions.empty();
  for (Track& track : live()) {
    const Box expected = track.expected_box(view_);
    const auto shows_it = [&](const Box& region) {
      return overlap(view_.box_of(region), expected);
    };
    if (everywhere || std::ranges::any_of(result.regions, shows_it))
      contenders_.push_back({&track, expected});
  }
}

void TrackSet::match(Pass pass, std::vector<Detection>& detections) {
  if (std::ranges::all_of(detections, &Detection::taken)) return;
  const int rows = static_cast<int>(contenders_.size());
  const int columns = static_cast<int>(detections.size());
  assignment_.start(rows, columns);
  for (int row = 0; row < rows; ++row) {
    const auto& [track, expected] = contenders_[row];
    if (track->matched) continue;
    for (int column = 0; column < columns; ++column) {
      const Detection& detection = detections[column];
      if (detection.taken || (pass != Pass::kReach && !overlap(expected, detection.box))) continue;
      const float value = gain(pass, *track, expected, detection);
      if (value > 0) assignment_.offer(row, column, value);
    }
  }
  const std::span<const int> column_of = assignment_.solve();
  for (int row = 0; row < rows; ++row) {
    if (column_of[row] == Assignment::kNone) continue;
    Detection& detection = detections[column_of[row]];
    detection.taken = true;
    Track& track = *contenders_[row].track;
    track.correct(*detection.object, detection.weight, view_, *time_);
    if (pass != Pass::kWeak) track.vote(*detection.object);
  }
}

// Detectors give weak boxes for parts of an object, and round it. They would feed a second track.
void TrackSet::drop_echoes() {
  for (Detection& weak : weak_) {
    weak.taken = std::any_of(strong_.begin(), strong_.end(), [&](const Detection& strong) {
      return strong.taken && share_inside(weak.box, strong.box) > kEchoShare;
    });
  }
}

void TrackSet::retire(const Result& result) {
  size_t kept = 0;
  for (Track& track : live()) {
    if (!track.matched) track.go_unmatched(result, view_, *time_);
    if (*time_ - track.vouched > (track.id ? memory_ : kTentativeTime)) continue;
    if (&track != &tracks_[kept]) std::swap(track, tracks_[kept]);
    ++kept;
  }
  count_ = kept;
}

void TrackSet::start_tracks() {
  for (const Detection& detection : strong_) {
    // Detectors often report one object twice, as a car and as a truck.
    const auto is_twin = [&](const Track& track) {
      return !track.missed() &&
             intersection_over_union(view_.clip(track.box()), detection.box) > kSameObject;
    };
    if (detection.taken || count_ == kLimit || std::any_of(live().begin(), live().end(), is_twin)) {
      continue;
    }
    if (count_ == tracks_.size()) tracks_.emplace_back();
    tracks_[count_++].start(*detection.object, detection.weight, view_, *time_);
  }
}

void TrackSet::confirm(bool at_once) {
  for (Track& track : live()) {
    if (track.id || !track.matched) continue;
    // One that lies on a known object is more often its double than a new one, and has to last.
    const auto doubled = std::find_if(live().begin(), live().end(), [&](const Track& known) {
      return known.id && (!known.missed() || known.id == track.double_of) &&
             known.class_id() == track.class_id() &&
             std::max(share_inside(track.box(), known.box()),
                      share_inside(known.box(), track.box())) > kEchoShare;
    });
    const bool is_double = doubled != live().end();
    if (is_double && doubled->missed()) {
      // The detector has moved from one of its boxes for the object to the other.
      track.id = std::exchange(doubled->id, 0);
      std::swap(track.born, doubled->born);
      doubled->evidence = 0;
      doubled->double_of = track.id;
      continue;
    }
    if (is_double) {
      track.evidence = 0;
      track.double_of = doubled->id;
    }
    if (at_once || track.evidence >= kEnoughEvidence ||
        *time_ - track.born + elapsed_ > kLongestWait) {
      track.id = last_id_ = last_id_ % INT_MAX + 1;
    }
  }
}

void TrackSet::update(const Result& result, const View& view, double time,
                      const CameraMove& camera) {
  const bool first = !time_;
  elapsed_ = static_cast<float>(time - time_.value_or(time));
  time_ = time;
  view_ = view;
  if (elapsed_ > 2 * memory_) count_ = 0;
  for (Track& track : live()) track.predict(elapsed_, camera);

  collect(result.objects, strong_);
  collect(result.candidates, weak_);
  for (const Detection& detection : strong_) {
    const float odds = std::log(odds_of(detection.object->score));
    usual_odds_ = kUsualMemory * usual_odds_.value_or(odds) + (1 - kUsualMemory) * odds;
  }
  choose_contenders(result);
  match(Pass::kOverlap, strong_);
  drop_echoes();
  match(Pass::kWeak, weak_);
  match(Pass::kReach, strong_);
  retire(result);
  start_tracks();
  confirm(first);
}

}  // namespace tpu::vision
