#include "app/drone-feed/search/merger.h"

#include <algorithm>
#include <cmath>

namespace tpu::feed {
namespace {

constexpr int kLeastViews = 3;
constexpr float kLeastScores = 2.5;  // added up, so a doubtful object needs more views
// In seconds.
constexpr double kLongestWait = 0.6;  // for a good position, before a track is reported without
constexpr double kTrackMemory = 3;
constexpr double kRewriteInterval = 1;
constexpr double kVelocitySpan = 8;
constexpr double kRecent = 60;
constexpr double kWatchInterval = 1, kLongestAbsence = 3;

constexpr double kSquareMetres = 40;   // and so the furthest that a match is looked for
constexpr double kFastestObject = 40;  // metres a second
constexpr double kLongestLeap = 12;    // metres
constexpr double kPartWeight = 0.02;   // of a view that the frame's edge cuts

Offset offset_between(Place from, Place to) {
  const vision::Step step = step_between(from, to);
  return {step.north, step.east};
}

std::pair<int, int> square_of(Offset at) {
  return {static_cast<int>(std::floor(at.real() / kSquareMetres)),
          static_cast<int>(std::floor(at.imag() / kSquareMetres))};
}

/// The tracker has passed the identity on to another object.
bool has_jumped(const ViewSummary& track, const std::optional<Fix>& after) {
  if (!track.latest || !after) return false;
  const double seconds = after->seconds - track.latest->seconds;
  const Offset expected = track.latest->at + track.velocity.value_or(0) * seconds;
  return std::abs(after->at - expected) >
         allowed_gap(*track.latest, *after) + std::min(kFastestObject * seconds, kLongestLeap);
}

bool encloses(const std::vector<Place>& outline, Place place) {
  double winding = 0;
  for (size_t i = 0; i < outline.size(); ++i) {
    const Place next = outline[(i + 1) % outline.size()];
    winding += std::arg(offset_between(place, next) * std::conj(offset_between(place, outline[i])));
  }
  return std::abs(winding) > 1;
}

bool differs_much(const Sighting& a, const Sighting& b, double spread) {
  if (!a.place || !b.place) return false;
  return a.label != b.label || a.moving != b.moving || std::abs(*a.score - *b.score) > 0.05F ||
         step_between(*a.place, *b.place).length() + std::abs(a.radius - b.radius) > spread / 10;
}

}  // namespace

Glimpse glimpse_of(const vision::Object& object, const vision::OrReason<vision::GroundView>& view) {
  Glimpse glimpse{*object.track, object.label, object.score,
                  view ? find_footing(*view, object.box) : vision::OrReason<Footing>(view.reason)};
  if (view && !glimpse.footing) glimpse.sightline = find_sightline(*view, object.box);
  if (glimpse.footing) glimpse.is_credible = has_credible_size(*view, object, *glimpse.footing);
  return glimpse;
}

ViewSummary Merger::weigh(const Look& look, const Glimpse& glimpse) {
  ViewSummary view{.votes = {{glimpse.label, glimpse.score}},
                   .best_score = glimpse.score,
                   .scores = glimpse.score,
                   .views = 1,
                   .first = look.seconds,
                   .last = look.seconds,
                   .first_utc = look.utc,
                   .last_utc = look.utc,
                   .seen_from = look.aircraft,
                   .why_no_fix = glimpse.footing.reason,
                   .sightline = glimpse.sightline,
                   .photo = glimpse.photo};
  if (glimpse.photo) view.colour = glimpse.photo->colour;
  if (!glimpse.footing) return view;
  const auto& [location, length, width, whole] = *glimpse.footing;
  if (!origin_) origin_ = location.place;
  const double spread = std::max(location.spread, kLeastSpread);
  view.estimate = view.latest = {
      .at = offset_between(*origin_, location.place),
      .sight = offset_between(look.aircraft.value_or(location.place), location.place),
      .radius = location.radius,
      .spread = spread,
      .range = location.range,
      .length = length,
      .width = width,
      .seconds = look.seconds,
      .wholeness = whole ? 1.0 : 0.0,
      .weight = (whole ? 1 : kPartWeight) * weight_of_view(glimpse.score, spread)};
  return view;
}

void Merger::recall() {
  for (auto entry = known_.begin(); entry != known_.end();) {
    const bool is_unseen = entry->second.summary.views == 0;
    if (is_unseen) unfile(entry->first);
    entry = is_unseen ? known_.erase(entry) : std::next(entry);
  }
  to_place_ = logbook_.inherited();
}

void Merger::place_recalled() {
  for (const auto& [id, sighting] : std::exchange(to_place_, {})) {
    if (sighting.is_mark() || !sighting.place || known_.contains(id)) continue;
    const Offset sight =
        offset_between(sighting.seen_from.value_or(*sighting.place), *sighting.place);
    const bool has_left = sighting.likeness && sighting.likeness->has_left;
    known_[id] = {
        .summary = summary_from_earlier(sighting, offset_between(*origin_, *sighting.place), sight),
        .seconds_absent = has_left ? kLongestAbsence : 0,
        .is_recalled = true};
    file(id);
  }
}

void Merger::take(const Look& look) {
  now_ = look.seconds;
  for (const Glimpse& glimpse : look.glimpses) {
    if (!glimpse.is_credible) continue;
    ViewSummary view = weigh(look, glimpse);
    Track& track = tracks_[glimpse.track];
    if (has_jumped(track.summary, view.latest)) {
      end(track);
      track = {};
      jumps_.push_back(glimpse.track);
    }
    track.was_sure |= glimpse.score >= look.threshold;
    follow(track, std::move(view));
  }
  if (origin_) place_recalled();
  watch_dismissed(look);
  for (auto entry = tracks_.begin(); entry != tracks_.end();) {
    Track& track = entry->second;
    if (now_ - track.summary.last > kTrackMemory) {
      end(track);
      entry = tracks_.erase(entry);
      continue;
    }
    if (!track.is_placed && track.whole_views >= kLeastViews) {
      assign(track, true);
      track.is_placed = track.sighting != 0;
    } else if (!track.sighting && now_ - track.summary.first >= kLongestWait) {
      assign(track, false);
    }
    if (track.sighting) write(track.sighting, false);
    ++entry;
  }
}

void Merger::finish() {
  for (auto& [id, track] : tracks_) end(track);
  tracks_.clear();
}

void Merger::step_clock(UtcTime::duration step) {
  const auto correct = [step](ViewSummary& summary) {
    summary.first_utc += step;
    summary.last_utc += step;
  };
  for (auto& [id, track] : tracks_) correct(track.summary);
  for (auto& [id, known] : known_) correct(known.summary);
  logbook_.step_clock(step);
}

// Once the place of a dismissed object has been seen empty, what comes there may be anything.
void Merger::watch_dismissed(const Look& look) {
  if (now_ - watched_at_ < kWatchInterval || !look.view) return;
  watched_at_ = now_;
  std::optional<std::vector<Place>> in_view;
  for (const int id : logbook_.dismissed()) {
    const auto found = known_.find(id);
    if (found == known_.end() || !found->second.summary.estimate) continue;
    Known& known = found->second;
    if (now_ - known.summary.last < kWatchInterval) {
      known.seconds_absent = 0;
      continue;
    }
    const Fix& fix = *known.summary.estimate;
    const Place place = moved(*origin_, {fix.at.real(), fix.at.imag()});
    const vision::Viewpoint& from = look.view->viewpoint;
    if (std::hypot(step_between(from.place, place).length(), from.height) > 1.2 * fix.range)
      continue;
    if (!in_view) in_view = look.view->footprint();
    if (!encloses(*in_view, place) || known.seconds_absent >= kLongestAbsence) continue;
    known.seconds_absent += kWatchInterval;
    if (known.seconds_absent >= kLongestAbsence && known.written.id) write(id, true);
  }
}

void Merger::follow(Track& track, ViewSummary view) {
  if (view.latest && view.latest->is_whole()) {
    const Fix& fix = *view.latest;
    ++track.whole_views;
    // A much better fix shows what was wrong with the first, and no movement.
    if (!track.start || fix.spread < track.start->spread / 2) track.start = fix;
    const Offset way = fix.at - track.start->at;
    const double time = fix.seconds - track.start->seconds;
    const bool away = std::abs(way) > allowed_gap(*track.start, fix) + fix.length / 2;
    track.views_away = away ? track.views_away + 1 : 0;
    if (track.views_away >= kLeastViews || (track.summary.velocity && time > kVelocitySpan)) {
      view.velocity = way / std::max(time, 0.1);
      if (time > kVelocitySpan) track.start = fix;
    }
  }
  track.summary.add(view);
  if (!track.sighting) return;
  track.summary.photo.reset();
  known_.at(track.sighting).summary.add(view);
}

void Merger::end(Track& track) {
  assign(track, true);
  if (!track.sighting) return;
  if (track.summary.estimate) {
    absorb_distant(track);
  } else if (track.summary.sightline) {
    distant_.insert(track.sighting);
  }
  write(track.sighting, true);
}

// What was seen from afar, and lost, is often found again as the aircraft comes nearer.
void Merger::absorb_distant(const Track& track) {
  const Offset at = track.summary.estimate->at;
  const Place place = moved(*origin_, {at.real(), at.imag()});
  for (const int id : std::set(distant_)) {
    const ViewSummary& far = known_.at(id).summary;
    if (now_ - far.last > kRecent) {
      distant_.erase(id);
    } else if (far.last < track.summary.first && far.sightline->passes(place) &&
               may_be_confused(far.label(), track.summary.label()) && may_join(id, track)) {
      join(track.sighting, id);
    }
  }
}

// Nothing may vanish into a dismissal that was meant for something else.
bool Merger::may_join(int id, const Track& track) const {
  const Verdict theirs = logbook_.verdict_of(id), own = logbook_.verdict_of(track.sighting);
  if (theirs != Verdict::kNone && own != Verdict::kNone) return false;
  if (theirs != Verdict::kDismissed && own != Verdict::kDismissed) return true;
  const Known& known = known_.at(id);
  return known.seconds_absent < kLongestAbsence && is_surely_same(known.summary, track.summary);
}

// The second is withdrawn, unless it must stay and the first need not.
bool Merger::join(int first, int second) {
  int kept = first, gone = second;
  if (!logbook_.withdraw(gone)) {
    std::swap(kept, gone);
    if (!logbook_.withdraw(gone)) return false;
  }
  Known& both = known_.at(kept);
  ViewSummary sum = known_.at(first).summary;
  sum.add(known_.at(second).summary);
  // The photo that the other had handed on has gone with it.
  if (!sum.photo) sum.photo_quality = both.summary.photo_quality;
  both.summary = std::move(sum);
  both.tracks += known_.at(gone).tracks;
  for (auto& [id, track] : tracks_) {
    if (track.sighting == gone) track.sighting = kept;
  }
  unfile(gone);
  known_.erase(gone);
  distant_.erase(first);
  distant_.erase(second);
  file(kept);
  return true;
}

// A track that has a sighting to itself may still turn out to be an earlier one.
void Merger::assign(Track& track, bool is_final) {
  if (track.summary.scores < kLeastScores && !(is_still_ && is_final)) return;
  if (track.sighting && known_.at(track.sighting).tracks > 1) return;
  const int match = find_match(track);
  if (match && is_final && track.sighting) {
    join(match, track.sighting);
  } else if (match && is_final) {
    track.sighting = match;
    ++known_.at(match).tracks;
    known_.at(match).summary.add(track.summary);
  } else if (!match && !track.sighting && track.was_sure) {
    track.sighting = logbook_.new_id();
    if (!track.sighting) return;
    known_[track.sighting].summary = track.summary;
    file(track.sighting);
  }
  if (track.sighting) track.summary.photo.reset();
}

int Merger::find_match(const Track& track) {
  if (!track.summary.estimate) return 0;
  std::erase_if(moving_, [&](int id) { return now_ - known_.at(id).summary.last > kRecent; });
  std::vector<int> nearby(moving_.begin(), moving_.end());
  const auto [row, column] = square_of(track.summary.estimate->at);
  for (const int north : {-1, 0, 1}) {
    for (const int east : {-1, 0, 1}) {
      const auto square = squares_.find({row + north, column + east});
      if (square != squares_.end())
        nearby.insert(nearby.end(), square->second.begin(), square->second.end());
    }
  }
  int best = 0;
  double least = 1;
  for (const int id : nearby) {
    const ViewSummary& known = known_.at(id).summary;
    const double cost = id == track.sighting ? least : mismatch(known, track.summary);
    if (cost < least && !has_better_claim(track, known, cost) && may_join(id, track)) {
      best = id;
      least = cost;
    }
  }
  return best;
}

// Of two cars side by side, the first to be confirmed must not take the other's sighting.
bool Merger::has_better_claim(const Track& track, const ViewSummary& known, double cost) const {
  return std::ranges::any_of(tracks_, [&](const auto& entry) {
    const Track& rival = entry.second;
    return &rival != &track && !rival.sighting && rival.summary.last == now_ &&
           mismatch(known, rival.summary) < cost / 2 && mismatch(track.summary, rival.summary) >= 1;
  });
}

void Merger::file(int id) {
  Known& known = known_.at(id);
  if (!known.summary.estimate) return;
  const Square square = square_of(known.summary.estimate->at);
  if (known.square != square) {
    unfile(id);
    known.square = square;
    squares_[square].insert(id);
  }
  if (known.summary.velocity) moving_.insert(id);
}

void Merger::unfile(int id) {
  if (const auto square = known_.at(id).square) squares_[*square].erase(id);
  moving_.erase(id);
}

void Merger::write(int id, bool in_full) {
  Known& known = known_.at(id);
  ViewSummary& summary = known.summary;
  const bool is_news = !known.written.id || (summary.estimate && !known.written.place);
  if (!in_full && !is_news && now_ - known.written_at < kRewriteInterval) return;
  known.written_at = now_;
  file(id);
  Sighting sighting{.id = id,
                    .label = summary.label(),
                    .score = summary.best_score,
                    .first_seen = summary.first_utc,
                    .last_seen = summary.last_utc,
                    .seconds = summary.first,
                    .views = summary.views,
                    .moving = summary.velocity.has_value(),
                    .seen_from = summary.seen_from,
                    .box = summary.photo ? summary.photo->box : known.written.box,
                    .recording = moment_at ? moment_at(summary.first) : std::nullopt};
  if (!sighting.recording) sighting.recording = known.written.recording;
  // The recording may have begun while it was in view.
  if (!sighting.recording && moment_at) sighting.recording = moment_at(summary.last);
  if (const auto& fix = summary.estimate) {
    sighting.place = moved(*origin_, {fix->at.real(), fix->at.imag()});
    sighting.radius = fix->radius + (1 - fix->wholeness) * fix->length / 2;
    sighting.likeness = {fix->length, fix->width,     fix->spread,
                         fix->range,  summary.colour, known.seconds_absent >= kLongestAbsence};
  } else {
    sighting.why_no_place = summary.why_no_fix;
  }
  if (!in_full && !is_news && !summary.photo &&
      !differs_much(known.written, sighting, summary.estimate.value_or(Fix{}).spread))
    return;
  if (is_news && !known.is_recalled) news_.push_back(id);
  known.written = sighting;
  const PhotoPtr photo = std::exchange(summary.photo, nullptr);
  logbook_.put(std::move(sighting), photo && photo->develop ? photo->develop() : photo);
}

}  // namespace tpu::feed
