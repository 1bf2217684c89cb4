// The runs that a sightings folder already holds.
#pragma once

#include <list>

#include "app/drone-feed/search/runs.h"

namespace tpu::feed {

/// Makes room among them. It never deletes a run that holds a verdict or a mark, nor the pictures
/// of a mark or a confirmed sighting.
class EarlierRuns {
 public:
  /// Makes the map files of each that was cut short. `own` is the present run, if it has a folder.
  EarlierRuns(const Runs& runs, const std::filesystem::path& own);

  uint64_t bytes() const { return bytes_; }
  /// False if nothing more may go. Runs that have lost their pictures are held to `cap_bytes` / 2,
  /// or in time they would leave no room for the last flight's.
  bool free_some(uint64_t cap_bytes);

 private:
  enum class State { kWhole, kThinned, kKept };
  struct Run {
    std::filesystem::path path;
    uint64_t bytes = 0;
    State state = State::kWhole;
  };

  void take_over(const std::filesystem::path& path);
  static void shrink(Run& run);

  std::list<Run> runs_;  // oldest first
  uint64_t bytes_ = 0;
};

}  // namespace tpu::feed
