#pragma once

#include <condition_variable>
#include <thread>

#include "app/drone-feed/base/part.h"

namespace tpu::feed {

/// Runs one part, and makes it again when it fails, unless the mode has that end the main loop.
/// Any thread may call it.
class Supervisor {
 public:
  Supervisor(PartPlan plan, Mode mode) : plan_(std::move(plan)), mode_(mode) {}
  /// Waits for the thread, however long that takes.
  ~Supervisor();

  /// As it was first given.
  const PartPlan& plan() const { return plan_; }
  void start();
  /// Asks the part to finish, and returns at once.
  void stop();
  /// False if the part has not ended by that uptime().
  bool await_end(Nanoseconds deadline);
  /// The part adopts the settings, or else is made again by their plan.
  void revise(const PartPlan& plan, const std::optional<Settings>& settings);

  /// Whether the first attempt has made the part, or has failed in a way that is retried.
  bool has_tried() const;
  bool is_up() const;
  /// Adds what the part says, and why it does not work, until it has worked for a while.
  void describe(Status& status) const;
  /// Once, when there is a part to do it.
  void announce();

 private:
  void supervise();
  void run_part(Loop& loop, Part& part);
  bool is_fatal(const std::exception& failure) const;

  const PartPlan plan_;
  const Mode mode_;
  mutable std::mutex mutex_;  // covers the rest. No frame takes it
  std::condition_variable changed_;
  decltype(PartPlan::open) open_ = plan_.open;
  Part* part_ = nullptr;
  Loop* loop_ = nullptr;  // set while part_ is
  std::string fault_;
  bool has_tried_ = false, announced_ = false, is_outdated_ = false;
  bool stopping_ = false, running_ = false;
  std::thread thread_;
};

}  // namespace tpu::feed
