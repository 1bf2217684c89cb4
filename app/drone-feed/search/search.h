#pragma once

#include "app/drone-feed/search/logbook.h"

namespace tpu::feed {

/// One object of a search, from all the runs that saw it.
struct Find : Sighting {
  std::string name;        // its number, with its run's before it if another has that number too
  std::string run;         // the name of the first that saw it
  LogbookPtr picture_run;  // if it has pictures, and is from a Search
  std::string picture_folder;  // as a map file names it, with its slash

  /// Where it goes on a map. A mark with no position goes where the aircraft was.
  std::optional<Place> pin() const { return place || !is_mark() ? place : seen_from; }
};

/// What the map files and the report are made from.
struct Findings {
  struct Flight {
    std::string run;
    std::vector<PathPoint> path;
    bool knows_searched_ground = true;
  };

  UtcTime started;
  std::string source;
  std::vector<Find> finds;  // the confirmed first, and none that is dismissed
  size_t dismissed = 0;
  std::vector<Flight> flights;
  Coverage searched;
  /// The name of its map files, with * for their ending.
  std::string map_files = "sightings.*";
  bool maps_searched_ground = false;
};

Findings findings_of(RunRecord run);
UtcTime start_of(const Findings& findings);
/// As in "0007/", or by its alias if it has no folder.
std::string picture_folder_of(const Logbook& run);

/// Some runs over one area. Which they are never changes, though what they hold does.
struct Search {
  std::vector<LogbookPtr> runs;  // oldest first
  int number = 0;                // as in Membership

  /// By its number or its alias. Null if it is none of these.
  LogbookPtr run_named(std::string_view name) const;
  /// Of all its sightings, rising.
  std::vector<int> ids() const;
  /// There is more than one only if runs numbered their sightings apart.
  std::vector<Find> numbered(int id) const;
  /// The pictures are in `folder`, as "runs/" names it, under each run's own.
  Findings findings(const std::string& folder) const;
  /// Judges a run's sighting in every run that saw it, and gives those.
  std::vector<LogbookPtr> judge(const Logbook& run, int id, Verdict verdict) const;
};

using SearchPtr = std::shared_ptr<const Search>;

}  // namespace tpu::feed
