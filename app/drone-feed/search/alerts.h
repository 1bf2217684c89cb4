#pragma once

#include <vector>

#include "app/drone-feed/search/logbook.h"

namespace tpu::feed {

/// Decides what the pilot is told, and when. Times are the run's seconds.
class Alerts {
 public:
  static constexpr double kInterval = 3;

  explicit Alerts(const Logbook& logbook) : logbook_(logbook) {}

  void add(int sighting) { waiting_.push_back(sighting); }
  /// A mark is answered once it is on the disk, or is clearly not getting there.
  void add_mark(int mark, double now) { marks_.emplace_back(mark, now); }
  /// A line such as "PERSON 42 M NE +2", if one is due. It tells of the surest of those that wait,
  /// from where the aircraft is now, and counts the others.
  std::optional<std::string> take_due(double now, std::optional<Place> aircraft);
  /// The last line, until it has been up for long enough.
  std::string banner(double now) const;

 private:
  const Logbook& logbook_;
  std::vector<int> waiting_;
  std::vector<std::pair<int, double>> marks_;  // that are not yet answered, with their times
  std::optional<double> last_time_;
  std::string last_line_;
};

}  // namespace tpu::feed
