#include "app/drone-feed/search/logbook.h"

#include <algorithm>
#include <utility>

#include "app/drone-feed/base/log.h"

namespace tpu::feed {
namespace {

constexpr size_t kMostPhotoBytes = 16'000'000;
constexpr size_t kRecentPhotos = 48;
constexpr size_t kStripsPerPoint = 20;  // that a path usually has

template <class Item>
std::vector<Item> take_from(const std::vector<Item>& items, size_t& next, size_t most) {
  const size_t first = std::min(next, items.size());
  next = first + std::min(most, items.size() - first);
  return {items.begin() + first, items.begin() + next};
}

size_t size_of(const Photo& photo) { return photo.crop.size() + photo.surroundings->size(); }

}  // namespace

void Logbook::begin(UtcTime now, const std::string& source) {
  const std::lock_guard lock(mutex_);
  if (has_begun_.exchange(true) && !run_.is_empty()) return;
  run_.started = now;
  run_.source = source;
}

void Logbook::set_membership(Membership membership) {
  const std::lock_guard lock(mutex_);
  run_.membership = membership;
}

Logbook::Cursor Logbook::load(RunRecord stored) {
  const std::lock_guard lock(mutex_);
  has_begun_ = is_loaded_ = true;
  const RunRecord before = std::exchange(run_, std::move(stored));
  for (const auto& [id, sighting] : before.sightings) note_change(id);
  for (const auto& [id, sighting] : run_.sightings) note_change(id);
  const Cursor whole = end();
  saved_ = whole;
  if (unmapped_.empty()) mapped_ = whole;
  for (const auto& [id, waiting] : unsaved_) {
    const Sighting& judged = before.sightings.at(id);
    set_verdict(run_.sightings.try_emplace(id, judged).first->second, judged.verdict);
  }
  return whole;
}

// Numbers that this run gave before it knew of the others stay its own.
void Logbook::inherit(std::map<int, Sighting> known, int last_id) {
  const std::lock_guard lock(mutex_);
  std::erase_if(known, [this](const auto& entry) { return entry.first <= last_own_id_; });
  for (const auto& [id, sighting] : inherited_) {
    if (!run_.sightings.contains(id)) dismissed_.erase(id);
  }
  inherited_ = std::move(known);
  for (const auto& [id, sighting] : inherited_) {
    if (sighting.verdict == Verdict::kDismissed) dismissed_.insert(id);
  }
  const int last_seen = run_.sightings.empty() ? 0 : run_.sightings.rbegin()->first;
  last_id_ = std::max({last_id, last_own_id_, last_seen});
}

std::map<int, Sighting> Logbook::inherited() const {
  const std::lock_guard lock(mutex_);
  return inherited_;
}

void Logbook::step_clock(UtcTime::duration step) {
  const std::lock_guard lock(mutex_);
  run_.step_clock(step);
  for (const auto& [id, sighting] : run_.sightings) note_change(id);
}

int Logbook::new_id() {
  const std::lock_guard lock(mutex_);
  if (last_id_ < kMostSightings) return last_own_id_ = ++last_id_;
  warn("this search has ", kMostSightings,
       " sightings, and takes no more. Name fewer in sightings.classes, and restart");
  return 0;
}

void Logbook::note_change(int id) {
  changed_.erase(std::exchange(revisions_[id], ++revision_));
  changed_[revision_] = id;
}

void Logbook::note_unsaved(int id) {
  const auto entry = unsaved_.try_emplace(id, Unsaved{.since = std::chrono::steady_clock::now()});
  entry.first->second.revision = revision_;
}

void Logbook::put(Sighting sighting, PhotoPtr photo) {
  const std::lock_guard lock(mutex_);
  const int id = sighting.id;
  Sighting& kept = run_.sightings[id];
  const bool is_new = kept.id == 0;
  const Sighting& earlier = is_new && inherited_.contains(id) ? inherited_.at(id) : kept;
  sighting.verdict = earlier.verdict;
  sighting.first_run = earlier.first_run;
  if (sighting.is_mark()) unmapped_.insert(id);
  if (photo && photo_bytes_ < kMostPhotoBytes * (sighting.keeps_its_pictures() ? 2 : 1)) {
    remove_photo(id);
    photo_bytes_ += size_of(*photo);
    std::erase_if(recent_photos_, [id](const auto& entry) { return entry.first == id; });
    recent_photos_.emplace_back(id, photo);
    if (recent_photos_.size() > kRecentPhotos) recent_photos_.pop_front();
    sighting.photo_quality = photo->quality;
    photos_[id] = std::move(photo);
  } else {
    sighting.photo_quality = kept.photo_quality;
    sighting.box = kept.box;
  }
  kept = std::move(sighting);
  note_change(id);
  if (is_new) note_unsaved(id);
}

bool Logbook::withdraw(int id) {
  const std::lock_guard lock(mutex_);
  const auto found = run_.sightings.find(id);
  if (found != run_.sightings.end() && found->second.is_decided()) return false;
  if (inherited_.contains(id)) return false;
  run_.sightings.erase(id);
  unsaved_.erase(id);
  remove_photo(id);
  note_change(id);
  return true;
}

void Logbook::set_verdict(Sighting& sighting, Verdict verdict) {
  sighting.verdict = verdict;
  unmapped_.insert(sighting.id);
  note_change(sighting.id);
  note_unsaved(sighting.id);
}

bool Logbook::judge(int id, Verdict verdict, int first_run) {
  const std::lock_guard lock(mutex_);
  const auto find_in = [&](std::map<int, Sighting>& sightings) {
    const auto found = sightings.find(id);
    return found != sightings.end() && found->second.first_run == first_run ? &found->second
                                                                            : nullptr;
  };
  Sighting *seen = find_in(run_.sightings), *known = find_in(inherited_);
  if (!seen && !known) return false;
  dismissed_.erase(id);
  if (verdict == Verdict::kDismissed) dismissed_.insert(id);
  if (known) known->verdict = verdict;
  if (seen) set_verdict(*seen, verdict);
  return seen != nullptr;
}

void Logbook::add(const std::vector<Strip>& searched) {
  const std::lock_guard lock(mutex_);
  run_.searched.insert(run_.searched.end(), searched.begin(), searched.end());
}

void Logbook::add(PathPoint point) {
  const std::lock_guard lock(mutex_);
  run_.path.push_back(std::move(point));
}

std::optional<Sighting> Logbook::find(int id) const {
  const std::lock_guard lock(mutex_);
  const auto found = run_.sightings.find(id);
  return found == run_.sightings.end() ? std::nullopt : std::optional(found->second);
}

std::vector<int> Logbook::ids() const {
  const std::lock_guard lock(mutex_);
  std::vector<int> ids;
  ids.reserve(run_.sightings.size());
  for (const auto& [id, sighting] : run_.sightings) ids.push_back(id);
  return ids;
}

Verdict Logbook::verdict_of(int id) const {
  const std::lock_guard lock(mutex_);
  if (run_.sightings.contains(id)) return run_.sightings.at(id).verdict;
  return inherited_.contains(id) ? inherited_.at(id).verdict : Verdict::kNone;
}

std::set<int> Logbook::dismissed() const {
  const std::lock_guard lock(mutex_);
  return dismissed_;
}

RunRecord Logbook::read(Cursor& cursor, size_t most) const {
  const std::lock_guard lock(mutex_);
  RunRecord changes{.started = run_.started,
                    .source = run_.source,
                    .membership = run_.membership,
                    .path = take_from(run_.path, cursor.path_points, most),
                    .searched = take_from(run_.searched, cursor.strips,
                                          most == SIZE_MAX ? most : most * kStripsPerPoint)};
  for (auto change = changed_.upper_bound(cursor.revision); change != changed_.end() && most > 0;
       ++change, --most) {
    cursor.revision = change->first;
    if (const auto found = run_.sightings.find(change->second); found != run_.sightings.end()) {
      changes.sightings.insert(*found);
    } else {
      changes.withdrawn.push_back(change->second);
    }
  }
  return changes;
}

bool Logbook::has_more(const Cursor& cursor) const {
  const std::lock_guard lock(mutex_);
  return cursor.revision < revision_ || cursor.path_points < run_.path.size() ||
         cursor.strips < run_.searched.size();
}

Logbook::Cursor Logbook::past_sightings() const {
  const std::lock_guard lock(mutex_);
  return {revision_};
}

PhotoPtr Logbook::recent_photo(int id) const {
  const std::lock_guard lock(mutex_);
  if (const auto unsaved = photos_.find(id); unsaved != photos_.end()) return unsaved->second;
  const auto found = std::ranges::find(recent_photos_, id, &std::pair<int, PhotoPtr>::first);
  return found == recent_photos_.end() ? nullptr : found->second;
}

void Logbook::remove_photo(int id) {
  if (const auto entry = photos_.extract(id)) photo_bytes_ -= size_of(*entry.mapped());
}

std::pair<int, PhotoPtr> Logbook::waiting_photo() const {
  const std::lock_guard lock(mutex_);
  if (photos_.empty()) return {};
  return *photos_.begin();
}

void Logbook::photo_is_done(int id, const PhotoPtr& photo) {
  const std::lock_guard lock(mutex_);
  if (photos_.contains(id) && photos_.at(id) == photo) remove_photo(id);
  progress_.notify_all();
}

void Logbook::await_room_for_photos(const std::stop_token& patience) const {
  std::unique_lock lock(mutex_);
  progress_.wait(lock, patience, [this] { return photo_bytes_ < kMostPhotoBytes / 2; });
}

void Logbook::note_saved(const RunRecord& changes, const Cursor& cursor) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, sighting] : changes.sightings) {
    if (unsaved_.contains(id) && unsaved_.at(id).revision <= cursor.revision) unsaved_.erase(id);
  }
  saved_ = cursor;
  progress_.notify_all();
}

void Logbook::note_mapped() {
  const std::lock_guard lock(mutex_);
  mapped_ = saved_;
  std::erase_if(unmapped_, [this](int id) { return disk_has(id) || !run_.sightings.contains(id); });
}

bool Logbook::is_mapped(int id) const {
  const std::lock_guard lock(mutex_);
  return !unmapped_.contains(id);
}

bool Logbook::has_unmapped_decisions() const {
  const std::lock_guard lock(mutex_);
  return !unmapped_.empty();
}

bool Logbook::has_journal() const {
  const std::lock_guard lock(mutex_);
  return saved_.has_value();
}

bool Logbook::is_stored() const {
  const std::lock_guard lock(mutex_);
  return !has_begun_ || (mapped_ == end() && photos_.empty() && unmapped_.empty());
}

bool Logbook::is_saved(int id) const {
  const std::lock_guard lock(mutex_);
  return disk_has(id);
}

void Logbook::await_saving(int id, std::chrono::seconds longest) const {
  std::unique_lock lock(mutex_);
  progress_.wait_for(lock, longest, [&] { return disk_has(id); });
}

bool Logbook::disk_has(int id) const {
  const auto found = run_.sightings.find(id);
  return found != run_.sightings.end() && !unsaved_.contains(id) &&
         !(found->second.is_mark() && photos_.contains(id));
}

std::vector<int> Logbook::unsaved(std::chrono::seconds patience) const {
  const auto due = std::chrono::steady_clock::now() - patience;
  const std::lock_guard lock(mutex_);
  std::vector<int> ids;
  for (const auto& [id, entry] : unsaved_) {
    if (entry.since <= due) ids.push_back(id);
  }
  return ids;
}

}  // namespace tpu::feed
