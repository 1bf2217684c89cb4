#include "app/drone-feed/flight/telemetry/telemetry.h"

#include <algorithm>
#include <utility>

#include "app/drone-feed/flight/telemetry/locator.h"

namespace tpu::feed {
namespace {

constexpr std::chrono::seconds kMemory(30);
constexpr std::chrono::milliseconds kLeastShift(1);
constexpr size_t kMostShifts = 1000;

}  // namespace

void Telemetry::add(Time time, const reading::Reading& reading) {
  const std::lock_guard lock(mutex_);
  if (replaying_) return;
  history_.add(time, reading);
  history_.forget(Time::min(), time - kMemory);
}

void Telemetry::replay(const std::function<void(History&)>& change) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(replaying_, true)) history_ = {};
  change(history_);
}

void Telemetry::note_frame(Time time, Time into_video) {
  const std::lock_guard lock(mutex_);
  if (!shifts_.empty() && abs(time - into_video - shifts_.back().by) < kLeastShift) return;
  shifts_.push_back({time, time - into_video});
  if (shifts_.size() > kMostShifts) shifts_.pop_front();
}

Telemetry::Time Telemetry::in_history(Time time) const {
  if (!replaying_ || shifts_.empty()) return time;
  const auto next = std::ranges::upper_bound(shifts_, time, {}, &Shift::from);
  return time - (next == shifts_.begin() ? next : std::prev(next))->by;
}

Aircraft Telemetry::at(Time time, Time earlier) const {
  const std::lock_guard lock(mutex_);
  return Locator::judge(history_.at(in_history(time) - earlier));
}

std::optional<reading::Channels> Telemetry::channels_at(Time time) const {
  const std::lock_guard lock(mutex_);
  return history_.channels_at(in_history(time));
}

}  // namespace tpu::feed
