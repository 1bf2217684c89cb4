#pragma once

#include "app/drone-feed/base/supervisor.h"

namespace tpu::feed {

/// The parts of one run. Once it is hired, any thread may call it.
class Crew {
 public:
  /// Starts all but the source, and returns at once.
  void hire(const Plan& plan);
  void start(Stage stage);
  /// Whether each part of the stage has opened, or has failed to and will try again.
  bool has_tried(Stage stage) const;
  /// Announces the parts, up to that stage, that have opened since the last call.
  void announce(Stage last = Stage::kOutput);
  Facts facts() const;
  Status status() const;

  /// Whether a part that has this key is running, failing, or not there at all.
  enum class Owner { kRunning, kFailing, kAbsent };
  Owner owner_of(const std::string& key) const;
  /// Has the parts that own the changed keys follow a new plan.
  void revise(const Plan& plan, const Keys& changed);

  /// Lets the stage's queued frames through, and ends it. False if it has not by that uptime().
  bool stop(Stage stage, Nanoseconds deadline);
  /// The same for all stages in turn, with a warning for each part that is stuck.
  bool finish(Nanoseconds deadline);

 private:
  mutable std::mutex mutex_;  // covers facts_
  Facts facts_;
  std::vector<Subscription> hooks_;
  std::list<Supervisor> members_;  // by stage
};

}  // namespace tpu::feed
