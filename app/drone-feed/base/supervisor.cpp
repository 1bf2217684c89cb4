#include "app/drone-feed/base/supervisor.h"

namespace tpu::feed {
namespace {

constexpr std::chrono::seconds kPauseBeforeRetry(2);
/// A part that fails again sooner than this was never back.
constexpr std::chrono::seconds kProbation(1);

}  // namespace

Supervisor::~Supervisor() {
  stop();
  if (thread_.joinable()) thread_.join();
}

void Supervisor::start() {
  const std::lock_guard lock(mutex_);
  running_ = true;
  thread_ = std::thread([this] {
    name_this_thread(plan_.tag);
    Loop::main().guard([this] { supervise(); });
    const std::lock_guard ending(mutex_);
    running_ = false;
    changed_.notify_all();
  });
}

void Supervisor::stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  if (loop_) loop_->quit();
  changed_.notify_all();
}

bool Supervisor::await_end(Nanoseconds deadline) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, deadline - uptime(), [this] { return !running_; });
}

void Supervisor::revise(const PartPlan& plan, const std::optional<Settings>& settings) {
  const std::lock_guard lock(mutex_);
  open_ = plan.open;
  is_outdated_ |= !part_;  // it may be opening by the old plan
  if (!part_) return;
  loop_->post([this, settings, part = part_] {
    if (settings && part->adopt(*settings)) return;
    const std::lock_guard outdating(mutex_);
    is_outdated_ = true;
    loop_->quit();
  });
}

bool Supervisor::has_tried() const {
  const std::lock_guard lock(mutex_);
  return has_tried_;
}

bool Supervisor::is_up() const {
  const std::lock_guard lock(mutex_);
  return part_ != nullptr;
}

void Supervisor::describe(Status& status) const {
  const std::lock_guard lock(mutex_);
  if (!fault_.empty()) status.faults.push_back({plan_.alarm, fault_});
  if (part_) part_->describe(status);
}

void Supervisor::announce() {
  const std::lock_guard lock(mutex_);
  if (part_ && !std::exchange(announced_, true)) part_->announce();
}

// While somebody is there, an output may go on without its disk or its link, but not with a wrong
// setting.
bool Supervisor::is_fatal(const std::exception& failure) const {
  if (mode_ != Mode::kAttended) return mode_ == Mode::kSinglePass;
  const auto* error = dynamic_cast<const Error*>(&failure);
  return plan_.stage != Stage::kOutput || (!has_tried_ && error && error->code() != ErrorCode::kIo);
}

void Supervisor::supervise() {
  for (bool tries_at_end = plan_.tries_at_end;;) {
    Loop loop;
    std::unique_ptr<Part> part;
    std::unique_lock lock(mutex_);
    const auto open = open_;
    is_outdated_ = false;
    lock.unlock();
    try {
      part = open();
      run_part(loop, *part);
      part->finish();
      lock.lock();
      if (stopping_) return;
      continue;
    } catch (const std::exception& failure) {
      const std::lock_guard reporting(mutex_);
      if (is_fatal(failure)) throw;
      fault_ = concat(plan_.name, part ? " has stopped: " : " failed: ", failure.what());
      if (fault_.ends_with('.')) fault_.pop_back();
      has_tried_ = true;
      warn(fault_, stopping_ ? "" : ". Retrying");
    }
    part.reset();
    lock.lock();
    const bool is_over = changed_.wait_for(lock, kPauseBeforeRetry, [this] { return stopping_; });
    if (is_over && !std::exchange(tries_at_end, false)) return;
  }
}

void Supervisor::run_part(Loop& loop, Part& part) {
  Watch probation;
  probation = watch_interval(kProbation, [&] {
    if (!part.is_connected()) return;
    probation.reset();
    const std::lock_guard lock(mutex_);
    if (!std::exchange(fault_, "").empty()) say("Recovered: ", plan_.name);
  });
  const auto publish = [this](Part* shown, Loop* running) {
    const std::lock_guard lock(mutex_);
    part_ = shown;
    loop_ = running;
    has_tried_ = true;
    if (running && (stopping_ || is_outdated_)) running->quit();
  };
  publish(&part, &loop);
  try {
    loop.run();
  } catch (...) {
    publish(nullptr, nullptr);
    throw;
  }
  publish(nullptr, nullptr);
}

}  // namespace tpu::feed
