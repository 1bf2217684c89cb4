#include "app/drone-feed/search/view_summary.h"

#include <algorithm>
#include <cmath>

#include "plugins/vision/draw/category.h"

namespace tpu::feed {
namespace {

constexpr double kLeastDoubt = 0.25;   // the share of the error that no two frames have in common
constexpr double kDriftSeconds = 60;   // after which two fixes have none in common
constexpr double kLargestRatio = 2;    // of two measurements of one object's length
constexpr double kWalkingSpeed = 1.5;  // metres a second
constexpr double kLongestStroll = 4;   // seconds out of view that a walker is allowed for
constexpr double kLongestReckoning = 60;  // seconds for which a moving object's way is predicted
constexpr double kMostStraying = 10;      // metres from that way

/// std::abs guards against overflow, which takes many times as long.
double length_of(Offset way) { return vision::Step{way.real(), way.imag()}.length(); }

/// What is seen in part can be shorter than the whole, but not longer.
bool is_too_long(const Fix& one, const Fix& whole) {
  return whole.is_whole() && one.length > kLargestRatio * whole.length + 0.5;
}

}  // namespace

void Fix::blend(const Fix& other) {
  weight += other.weight;
  const double share = other.weight / weight;
  at += (other.at - at) * share;
  sight += (other.sight - sight) * share;
  // The views' errors are mostly the same one, so the radius is their mean, and does not shrink.
  for (double Fix::*field : {&Fix::radius, &Fix::spread, &Fix::range, &Fix::length, &Fix::width,
                             &Fix::seconds, &Fix::wholeness}) {
    this->*field += (other.*field - this->*field) * share;
  }
}

// Far views are many and their errors alike, so they count for less than 1 / spread^2.
double weight_of_view(float score, double spread) {
  const double variance = spread * spread;
  return std::max(score, 0.01F) / (variance * variance);
}

// A wrong compass or height moves two fixes alike if they were made from the same side.
double allowed_gap(const Fix& a, const Fix& b) {
  const double changed = length_of(a.sight - b.sight) / std::max({a.range, b.range, 1.0}) +
                         std::abs(a.seconds - b.seconds) / kDriftSeconds;
  const double hidden = a.is_whole() && b.is_whole() ? 0 : std::max(a.length, b.length) / 2;
  return length_of({a.spread, b.spread}) * std::clamp(changed, kLeastDoubt, 1.0) + hidden;
}

void ViewSummary::add(const ViewSummary& later) {
  for (const auto& [name, sum] : later.votes) votes[name] += sum;
  best_score = std::max(best_score, later.best_score);
  if (views == 0 || later.first < first) {
    first = later.first;
    first_utc = later.first_utc;
  }
  if (views == 0 || later.last > last) {
    last = later.last;
    last_utc = later.last_utc;
  }
  views += later.views;
  scores += later.scores;
  if (!seen_from) seen_from = later.seen_from;
  if (later.sightline) sightline = later.sightline;
  if (why_no_fix.empty()) why_no_fix = later.why_no_fix;
  if (later.photo && later.photo->quality > photo_quality * Photo::kMuchBetter) {
    photo = later.photo;
    photo_quality = photo->quality;
    colour = later.colour;
  }
  if (!colour) colour = later.colour;
  if (!later.estimate) return;
  latest = later.latest;
  if (later.velocity) velocity = later.velocity;
  if (!estimate || (velocity && later.estimate->is_whole())) {
    estimate = later.estimate;
  } else {
    estimate->blend(*later.estimate);
  }
}

const std::string& ViewSummary::label() const {
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

ViewSummary summary_from_earlier(const Sighting& sighting, Offset at, Offset sight) {
  constexpr double kLongAgo = -2 * std::max(kDriftSeconds, kLongestReckoning);
  constexpr int kMostViews = 30;  // that count, so that a second pass still has its say
  const float score = sighting.score.value_or(0);
  const int views = std::clamp(sighting.views, 1, kMostViews);
  // An old journal gives no size, so the object counts as one that was seen in part.
  const Likeness likeness = sighting.likeness.value_or(
      Likeness{.spread = sighting.radius / 2, .range = length_of(sight)});
  const double spread = std::max(likeness.spread, kLeastSpread);
  const Fix fix{.at = at,
                .sight = sight,
                .radius = sighting.radius,
                .spread = spread,
                .range = likeness.range,
                .length = likeness.length,
                .width = likeness.width,
                .seconds = kLongAgo,
                .wholeness = sighting.likeness ? 1.0 : 0.0,
                .weight = (sighting.likeness ? views : 0.01) * weight_of_view(score, spread)};
  ViewSummary summary{.votes = {{sighting.label, score * views}},
                      .first = kLongAgo,
                      .last = kLongAgo,
                      .estimate = fix,
                      .latest = fix,
                      .colour = likeness.colour};
  if (sighting.moving) summary.velocity = 0;
  return summary;
}

// Other labels are never merged, so that no person is lost in the sighting of something else.
bool may_be_confused(const std::string& label, const std::string& other) {
  const vision::Category category = vision::category_of(label);
  return label == other ||
         (category != vision::Category::kOther && category == vision::category_of(other));
}

double mismatch(const ViewSummary& known, const ViewSummary& track) {
  if (!known.estimate || !track.estimate) return HUGE_VAL;
  const Fix &old = *known.estimate, &fresh = *track.estimate;
  double apart = length_of(fresh.at - old.at), allowed = allowed_gap(old, fresh);
  const double unseen = std::max(track.first - known.last, known.first - track.last);
  if (unseen <= 0) {
    // Both were in view at once, so they are one object only if one box lay on the other.
    apart = std::min(apart, length_of(track.latest->at - known.latest->at));
    allowed = std::min(0.4 * std::max(old.width, fresh.width), 1.5);
  } else if (const auto velocity = known.velocity ? known.velocity : track.velocity;
             velocity && unseen < kLongestReckoning) {
    const Offset travel = *velocity * (fresh.seconds - old.seconds);
    apart = std::min(std::abs(fresh.at - old.at - travel),
                     std::abs(*velocity) < 2 * kWalkingSpeed ? apart : HUGE_VAL);
    allowed += std::min(std::abs(travel) / 2, kMostStraying);
  } else if (apart < kWalkingSpeed * kLongestStroll &&
             vision::category_of(known.label()) == vision::Category::kPerson) {
    allowed =
        std::max(allowed, kWalkingSpeed * std::min(fresh.seconds - old.seconds, kLongestStroll));
  }
  if (apart >= allowed || is_too_long(old, fresh) || is_too_long(fresh, old)) return HUGE_VAL;
  return may_be_confused(known.label(), track.label()) ? apart / allowed : HUGE_VAL;
}

bool is_surely_same(const ViewSummary& known, const ViewSummary& track) {
  constexpr double kBlinkSeconds = 3, kLikeRatio = 1.3, kCloseMatch = 0.6;
  constexpr int kLikeColour = 24;
  const double cost = mismatch(known, track);
  if (cost >= 1 || known.label() != track.label()) return false;
  const auto [shorter, longer] = std::minmax(known.estimate->length, track.estimate->length);
  if (longer > kLikeRatio * shorter) return false;
  const bool has_colours = known.colour && track.colour;
  const auto is_like = [](int one, int other) { return std::abs(one - other) <= kLikeColour; };
  if (has_colours && !std::ranges::equal(*known.colour, *track.colour, is_like)) return false;
  if (track.first - known.last < kBlinkSeconds) return true;
  return has_colours && cost < kCloseMatch && !known.velocity && !track.velocity;
}

}  // namespace tpu::feed
