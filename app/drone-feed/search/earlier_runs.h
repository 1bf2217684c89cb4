// The runs that a sightings folder already holds.
#pragma once

#include <filesystem>
#include <list>
#include <vector>

#include "app/drone-feed/search/sighting.h"

namespace tpu::feed {

/// Their numbers, oldest first.
std::vector<int> list_runs(const std::filesystem::path& folder);
std::filesystem::path run_path(const std::filesystem::path& folder, int number);

/// Gives a verdict in a run that has ended, and returns once that is on the disk. False if there is
/// no such sighting. Throws Error.
bool judge_stored(const std::filesystem::path& run, int id, Verdict verdict);

/// Makes room among them. It never deletes a run that holds a verdict or a mark, nor the pictures
/// of a mark or a confirmed sighting.
class EarlierRuns {
 public:
  /// Makes the map files of each that was cut short. `own` is the present run, if it has a folder.
  EarlierRuns(const std::filesystem::path& folder, const std::filesystem::path& own);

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
