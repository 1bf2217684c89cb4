#include "app/drone-feed/search/logbook.h"

#include <algorithm>
#include <utility>

#include "app/drone-feed/base/log.h"

namespace tpu::feed {
namespace {

constexpr size_t kMostPhotoBytes = 16'000'000;
constexpr size_t kRecentPhotos = 48;

size_t size_of(const Photo& photo) { return photo.crop.size() + photo.surroundings->size(); }

}  // namespace

void Logbook::begin(UtcTime now, const std::string& source) {
  const std::lock_guard lock(mutex_);
  if (!has_begun_.exchange(true)) run_ = {now, source};
}

void Logbook::open() {
  const std::lock_guard lock(mutex_);
  is_open_ = true;
}

void Logbook::close() {
  const std::lock_guard lock(mutex_);
  is_open_ = false;
  progress_.notify_all();
}

void Logbook::await_close() const {
  std::unique_lock lock(mutex_);
  progress_.wait(lock, [this] { return !is_open_; });
}

void Logbook::step_clock(UtcTime::duration step) {
  const std::lock_guard lock(mutex_);
  run_.step_clock(step);
  for (const auto& [id, sighting] : run_.sightings) note_change(id);
}

int Logbook::new_id() {
  const std::lock_guard lock(mutex_);
  if (last_id_ < kMostSightings) return ++last_id_;
  warn("this run has ", kMostSightings,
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
  sighting.verdict = kept.verdict;
  if (photo && photo_bytes_ < kMostPhotoBytes * (sighting.keeps_its_pictures() ? 2 : 1)) {
    remove_photo(id);
    photo_bytes_ += size_of(*photo);
    std::erase_if(recent_photos_, [id](const auto& entry) { return entry.first == id; });
    recent_photos_.emplace_back(id, photo);
    if (recent_photos_.size() > kRecentPhotos) recent_photos_.pop_front();
    photos_[id] = std::move(photo);
  } else {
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
  run_.sightings.erase(id);
  unsaved_.erase(id);
  remove_photo(id);
  note_change(id);
  return true;
}

bool Logbook::judge(int id, Verdict verdict) {
  const std::lock_guard lock(mutex_);
  if (!run_.sightings.contains(id)) return false;
  run_.sightings[id].verdict = verdict;
  dismissed_.erase(id);
  if (verdict == Verdict::kDismissed) dismissed_.insert(id);
  note_change(id);
  note_unsaved(id);
  return true;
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

std::set<int> Logbook::dismissed() const {
  const std::lock_guard lock(mutex_);
  return dismissed_;
}

RunRecord Logbook::read(Cursor& cursor, size_t most) const {
  const std::lock_guard lock(mutex_);
  const size_t first = std::min(cursor.path_points, run_.path.size());
  cursor.path_points = first + std::min(most, run_.path.size() - first);
  RunRecord changes{.started = run_.started,
                    .source = run_.source,
                    .path = {run_.path.begin() + first, run_.path.begin() + cursor.path_points}};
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
  progress_.notify_all();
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
