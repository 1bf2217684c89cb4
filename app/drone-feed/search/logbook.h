#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <stop_token>

#include "app/drone-feed/search/sighting.h"

namespace tpu::feed {

/// One run, in memory. It stands between what finds sightings and whatever keeps or shows them, so
/// that neither waits for the other. Any thread may call it.
class Logbook {
 public:
  static constexpr int kMostSightings = 50'000;

  /// How far a reader has come.
  struct Cursor {
    uint64_t revision = 0;
    size_t path_points = 0, strips = 0;

    bool operator==(const Cursor&) const = default;
  };

  /// At the first frame. A run that never has one leaves no folder.
  void begin(UtcTime now, const std::string& source);
  bool has_begun() const { return has_begun_; }
  void step_clock(UtcTime::duration step);
  void set_membership(Membership membership);
  /// Takes a run that has ended from its journal, but keeps the verdicts that are not yet in that.
  /// Gives how far the journal goes.
  Cursor load(RunRecord stored);
  bool is_loaded() const { return is_loaded_; }

  /// Of its folder, or 0 until it has one. It stays while the disk fails.
  int run_number() const { return run_number_; }
  void set_run_number(int number) { run_number_ = number; }
  /// Stands for this run, which may have no number, and for no other.
  const std::string& alias() const { return alias_; }
  std::string name() const { return run_number_ ? std::to_string(run_number_) : alias_; }

  /// Takes what the earlier runs of its search saw, in place of what it had of them. Its numbers go
  /// on from theirs, and put() takes theirs too.
  void inherit(std::map<int, Sighting> known, int last_id);
  std::map<int, Sighting> inherited() const;

  /// 0, with a warning, once the search has too many.
  int new_id();
  /// Adds or replaces a sighting, which keeps its verdict. The photo may be null.
  void put(Sighting sighting, PhotoPtr photo);
  /// False, and it stays, if it has a verdict or is an earlier run's.
  bool withdraw(int id);
  /// False if this run has not seen it.
  bool judge(int id, Verdict verdict, int first_run = 0);
  void add(PathPoint point);
  void add(const std::vector<Strip>& searched);

  std::optional<Sighting> find(int id) const;
  std::vector<int> ids() const;
  /// These two know the inherited sightings too.
  Verdict verdict_of(int id) const;
  std::set<int> dismissed() const;
  /// What has changed since the cursor, which it moves on. A new cursor gives the whole run. `most`
  /// limits the sightings and the points of the path, each, and leaves the rest for later.
  RunRecord read(Cursor& cursor, size_t most = SIZE_MAX) const;
  bool has_more(const Cursor& cursor) const;
  /// From which read() gives the whole path and searched ground, but only later sightings.
  Cursor past_sightings() const;
  /// The last photos stay here too, to be shown whatever the disk does. Null for an older one.
  PhotoPtr recent_photo(int id) const;

  /// Photos wait here to be saved, and are dropped if too many do. The id is 0 if none waits.
  std::pair<int, PhotoPtr> waiting_photo() const;
  void photo_is_done(int id, const PhotoPtr& photo);
  void await_room_for_photos(const std::stop_token& patience) const;

  /// These changes, which were read up to that cursor, are now in the journal.
  void note_saved(const RunRecord& changes, const Cursor& cursor);
  /// The map files now hold all that the journal does.
  void note_mapped();
  /// Whether the disk has the sighting with its verdict, or the mark with its picture.
  bool is_saved(int id) const;
  /// Whether the map files have them too.
  bool is_mapped(int id) const;
  void await_saving(int id, std::chrono::seconds longest) const;
  /// The ids of those that it has lacked for at least that long.
  std::vector<int> unsaved(std::chrono::seconds patience = {}) const;
  bool has_unmapped_decisions() const;
  /// Whether the journal has its first line, and whether the folder has everything.
  bool has_journal() const;
  bool is_stored() const;

 private:
  struct Unsaved {
    uint64_t revision;
    std::chrono::steady_clock::time_point since;
  };

  void note_change(int id);
  void note_unsaved(int id);
  void set_verdict(Sighting& sighting, Verdict verdict);
  void remove_photo(int id);
  bool disk_has(int id) const;
  Cursor end() const { return {revision_, run_.path.size(), run_.searched.size()}; }

  const std::string alias_ = "live-" + std::to_string(g_random_int());
  std::atomic<int> run_number_ = 0;
  std::atomic<bool> has_begun_ = false, is_loaded_ = false;
  mutable std::mutex mutex_;  // covers the rest
  mutable std::condition_variable_any progress_;
  RunRecord run_;
  std::map<int, Sighting> inherited_;
  int last_id_ = 0, last_own_id_ = 0;
  uint64_t revision_ = 0;
  std::optional<Cursor> saved_, mapped_;
  std::set<int> unmapped_;             // decisions
  std::map<uint64_t, int> changed_;    // each sighting, by the revision that changed it last
  std::map<int, uint64_t> revisions_;  // the reverse
  std::map<int, Unsaved> unsaved_;
  std::set<int> dismissed_;
  std::map<int, PhotoPtr> photos_;
  size_t photo_bytes_ = 0;
  std::deque<std::pair<int, PhotoPtr>> recent_photos_;  // oldest first
};

using LogbookPtr = std::shared_ptr<Logbook>;

}  // namespace tpu::feed
