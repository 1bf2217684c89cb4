#pragma once

#include "app/drone-feed/flight/links/log_player.h"

namespace tpu::feed {

/// One segment of a recording, as its name and its log describe it.
struct Segment {
  std::filesystem::path video, log;  // the log is empty if it has none that can be used
  UtcTime start;
  Nanoseconds length{0};  // roughly; zero if it is not known
  bool has_clock = false, has_position = false;
  /// These two only if the recorder wrote its log. The first is on the clock of its run.
  std::optional<Nanoseconds> first_frame;
  mavlink::Notes notes;

  bool is_of_run(const Segment& other) const;
};

/// Those in a folder, run by run, or the one that is named. It warns of what they lack, and throws
/// Error if there is none.
std::vector<Segment> find_segments(const std::filesystem::path& source,
                                   const FlightSettings& flight);

}  // namespace tpu::feed
