#include "app/drone-feed/base/supervisor.h"

#include "app/drone-feed/base/log.h"

namespace tpu::feed {
namespace {

constexpr std::chrono::seconds kPauseBeforeRetry(2);
/// A part that fails again sooner than this was never back.
constexpr std::chrono::seconds kProbation(1);

bool is_mistake(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error && error->code() != ErrorCode::kIo;
}

}  // namespace

Supervisor::Supervisor(std::string name, Fatal fatal, Maker make)
    : name_(std::move(name)), fatal_(fatal), make_(std::move(make)) {}

Supervisor::~Supervisor() {
  stop();
  if (thread_.joinable()) thread_.join();
}

void Supervisor::start() {
  const std::lock_guard lock(mutex_);
  running_ = true;
  thread_ = std::thread([this] {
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

bool Supervisor::end_by(Nanoseconds deadline) {
  const bool ended = await_end(deadline);
  if (!ended) warn(name_, " did not stop in time; a disk, a device or a reader has stalled");
  return ended;
}

bool Supervisor::has_tried() const {
  const std::lock_guard lock(mutex_);
  return has_tried_;
}

std::string Supervisor::fault() const {
  const std::lock_guard lock(mutex_);
  return fault_;
}

void Supervisor::supervise() {
  while (true) {
    Loop loop;
    std::unique_ptr<Part> part;
    try {
      part = make_();
      run_part(loop, *part);
      return part->finish();
    } catch (const std::exception& failure) {
      if (fatal_ == Fatal::kAll) throw;
      if (fatal_ == Fatal::kMistakes && !has_tried() && is_mistake(failure)) throw;
      report(concat(name_, part ? " has stopped: " : " failed: ", failure.what()));
    }
    part.reset();
    std::unique_lock lock(mutex_);
    const bool is_over = changed_.wait_for(lock, kPauseBeforeRetry, [this] { return stopping_; });
    if (is_over && !std::exchange(tries_at_end_, false)) return;
  }
}

void Supervisor::run_part(Loop& loop, Part& part) {
  Watch probation;
  probation = watch_interval(kProbation, [&] {
    if (!part.is_connected()) return;
    probation.reset();
    const std::lock_guard lock(mutex_);
    if (!std::exchange(fault_, "").empty()) say("Recovered: ", name_);
  });
  const auto publish = [this](Part* shown, Loop* running) {
    const std::lock_guard lock(mutex_);
    part_ = shown;
    loop_ = running;
    has_tried_ = true;
    if (stopping_ && running) running->quit();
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

void Supervisor::report(const std::string& text) {
  const std::lock_guard lock(mutex_);
  fault_ = text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
  has_tried_ = true;
  warn(fault_, stopping_ ? "" : ". Retrying");
}

}  // namespace tpu::feed
