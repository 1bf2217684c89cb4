#pragma once

#include <set>

#include "app/drone-feed/search/earlier_runs.h"
#include "app/drone-feed/search/logbook.h"
#include "app/drone-feed/search/run_folder.h"

namespace tpu::feed {

/// Keeps the logbook in a folder of numbered runs, within a cap that only verdicts and marks may
/// pass. It throws Error, and a new one then goes on from where it had come.
class SightingStore {
 public:
  struct Progress {
    std::filesystem::path run;  // empty until it has been made
    Logbook::Cursor cursor;
    UtcTime started;  // as the journal has it
    std::optional<Membership> membership;
    uint64_t journal_bytes = 0;  // as it was last read or written
    std::set<int> decided;       // the sightings that it has had a verdict or a mark for
    std::set<int> pictured;      // those whose pictures are on the disk, and may have to go
    bool is_full = false;        // the run has filled the cap, so the journal lacks something
  };

  /// With no cap, which is for a run that has ended, it leaves the other runs alone.
  SightingStore(std::filesystem::path folder, std::optional<uint64_t> cap_bytes, Logbook& logbook,
                Progress& progress);

  /// Adds what is new to the journal.
  void save_changes();
  /// False if none was waiting.
  bool save_a_photo();
  bool has_stale_maps() const { return has_stale_maps_; }
  /// Gives their size.
  uint64_t save_maps();
  /// Saves everything. Gives the number of sightings, unless the run never began.
  std::optional<size_t> finish();

 private:
  void open_run();
  void make_run_folder();
  void append(std::string_view lines);
  bool make_room(uint64_t bytes);
  bool delete_a_photo();

  Runs runs_;
  uint64_t cap_bytes_;
  Logbook& logbook_;
  Progress& progress_;
  std::optional<EarlierRuns> earlier_;
  std::optional<RunFolder> run_;
  bool has_stale_maps_ = false;
  uint64_t promised_bytes_ = 0;  // that the map files will grow by when they are next saved
  size_t mapped_sightings_ = 0;
};

}  // namespace tpu::feed
