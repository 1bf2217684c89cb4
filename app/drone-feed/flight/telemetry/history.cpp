#include "app/drone-feed/flight/telemetry/history.h"

#include <algorithm>
#include <cmath>

namespace tpu::feed {
namespace {

using Time = History::Time;
template <class Kind>
using Timed = std::pair<Time, Kind>;

/// In seconds. What changes quickly is of use only so near to a reading.
constexpr double kFreshPose = 1, kFreshState = 5;
constexpr std::chrono::milliseconds kFinestStep(4);

double seconds_of(Time time) { return std::chrono::duration<double>(time).count(); }

/// The readings on either side of a time.
template <class Kind>
struct Around {
  template <class Series>
  Around(const Series& all, Time when) : time(when) {
    const auto& series = std::get<std::deque<Timed<Kind>>>(all);
    const auto next = std::ranges::upper_bound(series, time, {}, &Timed<Kind>::first);
    if (next != series.begin()) nearest = before = &*std::prev(next);
    if (next != series.end()) after = &*next;
    if (after && (!before || after->first - time < time - before->first)) nearest = after;
  }

  double gap() const { return nearest ? std::abs(seconds_of(time - nearest->first)) : INFINITY; }

  /// How far the time is from `before` to `after`, unless readings were lost between them.
  std::optional<double> share() const {
    if (!before || !after) return std::nullopt;
    const double span = seconds_of(after->first - before->first);
    if (span > 2 * kFreshPose) return std::nullopt;
    return seconds_of(time - before->first) / span;
  }

  std::optional<Kind> state() const {
    return gap() <= kFreshState ? std::optional(nearest->second) : std::nullopt;
  }

  Time time;
  const Timed<Kind>*before = nullptr, *after = nullptr, *nearest = nullptr;
};

std::optional<reading::Position> estimate(const Around<reading::Position>& around) {
  if (around.gap() > kFreshPose) return std::nullopt;
  reading::Position position = around.nearest->second;
  vision::Direction velocity = position.velocity;
  if (around.share()) {
    const reading::Position &from = around.before->second, &to = around.after->second;
    const double span = seconds_of(around.after->first - around.before->first);
    position.has_height = from.has_height && to.has_height;
    const vision::Step step = step_between(from.place, to.place);
    velocity = {step.north / span, step.east / span, (from.height - to.height) / span};
  }
  const double seconds = seconds_of(around.time - around.nearest->first);
  position.place = moved(position.place, {velocity.forward * seconds, velocity.right * seconds});
  position.height -= velocity.down * seconds;
  position.altitude -= velocity.down * seconds;
  return position;
}

// A camera may report its zoom only when that changes.
std::optional<reading::Zoom> estimate(const Around<reading::Zoom>& around) {
  if (!around.before) return around.state();
  const double from = around.before->second.hfov_degrees;
  const std::optional<double> share = around.share();
  return reading::Zoom{share ? std::lerp(from, around.after->second.hfov_degrees, *share) : from};
}

/// The greater of a field's values just before and just after.
template <class Kind, class Value>
Value worst(const Around<Kind>& around, Value Kind::*field) {
  const auto value = [&](const Timed<Kind>* one, double fresh) {
    return one && std::abs(seconds_of(one->first - around.time)) <= fresh ? one->second.*field
                                                                          : Value{};
  };
  return std::max(value(around.before, kFreshState),
                  value(around.after, around.share() ? kFreshState : kFreshPose));
}

template <class Kind>
std::optional<Kind> estimate_angles(const Around<Kind>& around) {
  if (around.gap() > kFreshPose) return std::nullopt;
  Kind estimated = around.nearest->second;
  if (const std::optional<double> share = around.share()) {
    estimated.angles = between(vision::Rotation::of(around.before->second.angles),
                               vision::Rotation::of(around.after->second.angles), *share)
                           .angles();
  }
  return estimated;
}

}  // namespace

template <class Kind>
void History::insert(Time time, const Kind& value) {
  if constexpr (std::is_same_v<Kind, reading::Crowd>) {
    is_crowded_ = value.is_crowded;
  } else {
    auto& series = std::get<std::deque<Timed<Kind>>>(series_);
    const auto slot = [](const Timed<Kind>& one) { return one.first / kFinestStep; };
    const auto next = std::ranges::lower_bound(series, time / kFinestStep, {}, slot);
    if (next != series.end() && slot(*next) == time / kFinestStep) {
      *next = {time, value};
    } else {
      series.emplace(next, time, value);
    }
  }
}

void History::add(Time time, const reading::Reading& reading) {
  std::visit([&](const auto& value) { insert(time, value); }, reading);
  if (const std::optional<Drift> drift = gauge_.take(time, reading)) insert(time, *drift);
}

void History::forget(Time from, Time to) {
  const auto forget_in = [&]<class Kind>(std::deque<Timed<Kind>>& series) {
    const auto first = std::ranges::lower_bound(series, from, {}, &Timed<Kind>::first);
    const auto end = std::ranges::lower_bound(series, to, {}, &Timed<Kind>::first);
    if (first < end) series.erase(first, std::prev(end));
  };
  std::apply([&](auto&... series) { (forget_in(series), ...); }, series_);
}

Aircraft History::at(Time time) const {
  const Around<reading::Position> position(series_, time);
  const Around<reading::Attitude> attitude(series_, time);
  const Around<reading::Gimbal> gimbal(series_, time);
  Aircraft aircraft{
      .position = estimate(position),
      .attitude = estimate_angles(attitude),
      .gimbal = estimate_angles(gimbal),
      .zoom = estimate(Around<reading::Zoom>(series_, time)),
      .gps = Around<reading::Gps>(series_, time).state(),
      .battery = Around<reading::Battery>(series_, time).state(),
      .position_gap = position.gap(),
      .attitude_gap = attitude.gap(),
      .drift = worst(Around<Drift>(series_, time), &Drift::metres),
      .had_position = position.before != nullptr,
      .had_attitude = attitude.before != nullptr,
      .is_landed = worst(Around<reading::Landed>(series_, time), &reading::Landed::is_landed),
      .is_crowded = is_crowded_};
  if (aircraft.attitude) {
    aircraft.attitude->may_be_turned = worst(attitude, &reading::Attitude::may_be_turned);
  }
  if (aircraft.gimbal && gimbal.share() &&
      gimbal.before->second.yaw_from_north != gimbal.after->second.yaw_from_north) {
    aircraft.gimbal = gimbal.nearest->second;
  }
  if (const auto* clock = Around<reading::Clock>(series_, time).nearest) {
    aircraft.utc = clock->second.utc + floor<std::chrono::microseconds>(time - clock->first);
  }
  return aircraft;
}

std::optional<reading::Channels> History::channels_at(Time time) const {
  const auto* last = Around<reading::Channels>(series_, time).before;
  return last ? std::optional(last->second) : std::nullopt;
}

}  // namespace tpu::feed
