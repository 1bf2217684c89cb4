#include "app/drone-feed/video/timeline.h"

#include <algorithm>

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestGap = 10s;  // more than this between two stamps is a jump, not a pause
constexpr auto kMostLag = 500ms;   // further behind than this, the time is not made up

}  // namespace

Nanoseconds Timeline::schedule(std::optional<Nanoseconds> stamp, Nanoseconds duration,
                               Nanoseconds now) {
  Nanoseconds step = last_duration_;
  if (stamp && last_stamp_ && *stamp > *last_stamp_ && *stamp - *last_stamp_ < kLongestGap) {
    step = *stamp - *last_stamp_;
  }
  last_duration_ = std::min<Nanoseconds>(duration, kLongestGap);
  return commit(stamp, last_time_ ? *last_time_ + step : now, now);
}

Nanoseconds Timeline::place(std::optional<Nanoseconds> stamp, Nanoseconds now) {
  const bool follows = stamp && last_stamp_ && last_time_ && *stamp > *last_stamp_;
  return commit(stamp, follows ? std::min(now, *last_time_ + (*stamp - *last_stamp_)) : now, now);
}

Nanoseconds Timeline::commit(std::optional<Nanoseconds> stamp, Nanoseconds time, Nanoseconds now) {
  if (now - time > kMostLag) time = now;
  if (last_time_) time = std::max<Nanoseconds>(time, *last_time_ + kSmallestStep);
  last_stamp_ = stamp;
  last_time_ = time;
  return time;
}

Nanoseconds FileTimeline::place(std::optional<Nanoseconds> stamp, Nanoseconds interval) {
  if (!last_time_) return *(last_time_ = stamp.value_or(0s));
  const Nanoseconds next = *last_time_ + interval;
  if (stamp && *stamp + shift_ < *last_time_ - 2 * interval) shift_ = next - *stamp;
  // A smaller step would be lost on an MP4's clock.
  last_time_ = std::max<Nanoseconds>(stamp ? *stamp + shift_ : next, *last_time_ + 1ms);
  return *last_time_;
}

}  // namespace tpu::feed
