#pragma once

#include "app/drone-feed/base/notifier.h"
#include "app/drone-feed/config/command_line.h"
#include "app/drone-feed/program.h"
#include "app/drone-feed/video/stand_ins.h"

namespace tpu::feed {

/// A live run, on the main loop. Nothing here waits for a file, a device or the network.
class Feed {
 public:
  /// Starts everything. A failure that is not retried ends the main loop.
  Feed(Program& program, const CommandLine& line, const Settings& settings);

  void print_counters() const;
  /// Stops the source, and lets its last frames through to the outputs. False if a part is stuck,
  /// in which case destroying the program would wait for it.
  bool finish();

 private:
  void start_when_ready(Mode mode);
  void tick();
  void announce(const Status& status);

  Program& program_;
  Crew& crew_ = program_.crew;
  const Nanoseconds duration_;
  Notifier notifier_;
  bool announced_ = false, ran_its_time_ = false;
  std::optional<InferenceStats> last_inference_;  // once the run has ended
  Nanoseconds report_due_{0};
  StandIns stand_ins_;
  Watch ticker_, end_of_run_;
};

}  // namespace tpu::feed
