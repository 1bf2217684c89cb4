#include "app/drone-feed/flight/telemetry/telemetry.h"

#include <algorithm>
#include <utility>

#include "app/drone-feed/flight/telemetry/locator.h"

namespace tpu::feed {
namespace {

constexpr std::chrono::seconds kMemory(30);
constexpr std::chrono::milliseconds kLeastShift(1);
constexpr size_t kMostShifts = 1000, kMostTileChanges = 8;

/// The entry in force at that time, or null.
template <class Value>
const Value* in_force(const std::map<Telemetry::Time, Value>& changes, Telemetry::Time time) {
  const auto next = changes.upper_bound(time);
  return next == changes.begin() ? nullptr : &std::prev(next)->second;
}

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

void Telemetry::change_stretch(Time start, const std::function<void(Stretch&)>& change) {
  const std::lock_guard lock(mutex_);
  change(stretches_[start]);
}

void Telemetry::set_tiles(Time from, std::shared_ptr<const vision::Terrain> tiles) {
  const std::lock_guard lock(mutex_);
  tiles_[from] = std::move(tiles);
  if (tiles_.size() > kMostTileChanges) tiles_.erase(tiles_.begin());
}

const History& Telemetry::history_at(Time time) const {
  const Stretch* stretch = replaying_ ? nullptr : in_force(stretches_, time);
  return stretch ? stretch->history : history_;
}

Aircraft Telemetry::at(Time time, Time earlier) const {
  const std::lock_guard lock(mutex_);
  Aircraft aircraft = Locator::judge(history_at(time).at(in_history(time) - earlier));
  if (const auto* tiles = in_force(tiles_, time)) aircraft.tiles = *tiles;
  const Stretch* stretch = replaying_ ? nullptr : in_force(stretches_, time);
  if (stretch && !stretch->lack.empty()) aircraft.problem = stretch->lack;
  return aircraft;
}

std::optional<reading::Channels> Telemetry::channels_at(Time time) const {
  const std::lock_guard lock(mutex_);
  return history_at(time).channels_at(in_history(time));
}

std::shared_ptr<const Locator> Telemetry::locator_at(Time time) const {
  const std::lock_guard lock(mutex_);
  const Stretch* stretch = in_force(stretches_, time);
  return stretch ? stretch->locator : nullptr;
}

std::vector<reading::Reading> Telemetry::state_at(Time time) const {
  const std::lock_guard lock(mutex_);
  return history_at(time).state_at(in_history(time));
}

History::Entries Telemetry::between(Time from, Time to) const {
  const std::lock_guard lock(mutex_);
  const Time shift = to - in_history(to);
  History::Entries entries = history_at(to).between(from - shift, to - shift);
  for (auto& [time, reading] : entries) time += shift;
  return entries;
}

}  // namespace tpu::feed
