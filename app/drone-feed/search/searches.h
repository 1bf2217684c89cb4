#pragma once

#include "app/drone-feed/base/status.h"
#include "app/drone-feed/search/runs.h"
#include "app/drone-feed/search/search.h"

namespace tpu::feed {

/// The present search, and the others that are in memory to be looked at or saved. Any thread may
/// call it. Only the functions that are given Runs wait for the disk, and they throw Error.
class Searches : public std::enable_shared_from_this<Searches> {
 public:
  /// The one that the frames go to.
  LogbookPtr run() const;
  SearchPtr present() const;
  /// Null unless one in memory has that run.
  SearchPtr holding(std::string_view run) const;
  /// The search that the run belongs to, or null if there is no such run.
  SearchPtr open(const Runs& runs, int run);
  /// The same, and it becomes the present one.
  void review(const Runs& runs, int run);
  /// Every run in memory. It first lets go of the searches that are stored and that nobody holds.
  std::vector<LogbookPtr> all_runs();
  /// As Search::judge(), for a run that is in memory.
  std::vector<LogbookPtr> judge(std::string_view run, int id, Verdict verdict);

  /// Before the first frame.
  void set_source(std::string source, Membership::Kind kind);
  /// Makes the folder, and goes on with its last search, unless this run turns out to be of
  /// another. Once that has worked, it does nothing.
  void resume(const Runs& runs);
  /// Whether resume() has ended, however it did.
  bool has_tried_resuming() const { return has_tried_resuming_; }
  /// Where the aircraft is, and when by its GPS. The first of each may show another search.
  void note_fix(Place place, std::optional<UtcTime> gps_time);
  /// Ends the run, and begins a search with a new one.
  void begin_another();

  /// Sightings may come from the first of these until the second.
  void open_entries();
  void close_entries();
  void await_last_entry() const;

  /// Adds what is only in memory.
  void describe(Status& status) const;
  /// At the end, throws Error if the folder lacks sightings. What the pilot decided of them goes to
  /// the log, which may be on another disk.
  void report_losses(const std::string& folder) const;

 private:
  /// Where a search went, and when it last did by the GPS.
  struct Whereabouts {
    std::vector<Place> places;
    std::optional<UtcTime> time;

    void add(const RunRecord& run);
    /// In words, if it is.
    std::optional<std::string> is_far_from(const Whereabouts& other) const;
  };
  struct Stored {
    int number = 0;
    std::vector<int> runs;
    RunRecord last;  // in outline
    Whereabouts whereabouts;
  };

  static std::vector<Stored> index(const Runs& runs, int except);
  SearchPtr load(const Runs& runs, const Stored& stored);
  SearchPtr find(std::string_view run) const;
  std::vector<LogbookPtr> runs_in_memory() const;
  SearchPtr load_last(const Runs& runs, Membership::Kind kind, const std::string& source);
  void go_on_from(const Search& earlier);
  void leave_if_elsewhere();

  std::atomic<bool> has_tried_resuming_ = false;
  std::mutex loading_mutex_;  // taken first, so that no run is loaded twice
  mutable std::mutex mutex_;  // covers the rest, and is taken before any logbook's
  mutable std::condition_variable closed_;
  bool takes_entries_ = false, may_resume_ = true;
  std::string source_;
  Membership membership_;
  LogbookPtr run_ = std::make_shared<Logbook>();
  SearchPtr present_ = std::make_shared<Search>(Search{{run_}});
  std::vector<SearchPtr> others_;  // the latest last
  Whereabouts earlier_, own_;      // of the present search's other runs, and this one's first fix
};

}  // namespace tpu::feed
