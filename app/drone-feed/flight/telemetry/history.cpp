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

  /// For what holds until it is replaced.
  std::optional<Kind> latest() const { return before ? std::optional(before->second) : state(); }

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

// A log's first position may come a moment before its home.
std::optional<reading::Home> estimate(const Around<reading::Home>& around) {
  const bool is_settled_soon = around.before && around.before->second.is_guess && around.after &&
                               seconds_of(around.after->first - around.time) <= kFreshState;
  return is_settled_soon ? around.after->second : around.latest();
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
    estimated.angles = vision::between(vision::Rotation::of(around.before->second.angles),
                                       vision::Rotation::of(around.after->second.angles), *share)
                           .angles();
  }
  return estimated;
}

/// The ground's height above the take-off point, if the report is fresh and of the ground beneath
/// the aircraft. An autopilot also reports on any place that a ground station asks about.
template <class Series>
std::optional<double> rise_of(const Series& all, const Timed<reading::Terrain>& report, Time time) {
  constexpr double kFurthest = 50;
  const auto then = estimate(Around<reading::Position>(all, report.first));
  if (!then || std::abs(seconds_of(time - report.first)) > kFreshState ||
      step_between(then->place, report.second.place).length() > kFurthest) {
    return std::nullopt;
  }
  return then->height - report.second.clearance;
}

// The slope between two reports is followed, as a step at each would seem to move every object.
template <class Series>
std::optional<reading::Terrain> terrain_beneath(const Series& all, Time time,
                                                const reading::Position& now) {
  constexpr double kMostSpansAhead = 2;
  const Around<reading::Terrain> around(all, time);
  const Timed<reading::Terrain>* const nearest = around.nearest;
  std::optional<double> rise = nearest ? rise_of(all, *nearest, time) : std::nullopt;
  if (!rise) return std::nullopt;
  const auto* other = around.share() && nearest == around.before
                          ? around.after
                          : Around<reading::Terrain>(all, nearest->first - Time(1)).before;
  if (const auto other_rise = other ? rise_of(all, *other, time) : std::nullopt) {
    const double share =
        seconds_of(time - nearest->first) / seconds_of(other->first - nearest->first);
    rise = std::lerp(*rise, *other_rise, std::max(share, -kMostSpansAhead));
  }
  reading::Terrain terrain = nearest->second;
  terrain.clearance = now.height - *rise;
  return terrain;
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
  const double drift = gauge_.take(time, reading);
  if (const std::optional<reading::Home> home = home_finder_.take(reading)) insert(time, *home);
  if (const auto* reported = std::get_if<reading::Position>(&reading)) {
    reading::Position position = *reported;
    position.drift = std::max(position.drift, drift);
    insert(time, position);
  } else if (!std::holds_alternative<reading::Home>(reading)) {
    std::visit([&](const auto& value) { insert(time, value); }, reading);
  }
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
      .home = estimate(Around<reading::Home>(series_, time)),
      .tiles = Around<reading::Tiles>(series_, time).latest().value_or(reading::Tiles{}).terrain,
      .position_gap = position.gap(),
      .attitude_gap = attitude.gap(),
      .drift = worst(position, &reading::Position::drift),
      .had_position = position.before != nullptr,
      .had_attitude = attitude.before != nullptr,
      .is_landed = worst(Around<reading::Landed>(series_, time), &reading::Landed::is_landed),
      .is_crowded = is_crowded_};
  if (aircraft.position) aircraft.terrain = terrain_beneath(series_, time, *aircraft.position);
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

std::vector<reading::Reading> History::state_at(Time time) const {
  const Aircraft aircraft = at(time);
  std::vector<reading::Reading> state;
  const auto keep = [&state](const auto&... known) {
    ((known ? void(state.emplace_back(*known)) : void()), ...);
  };
  keep(Around<reading::Landed>(series_, time).state(), aircraft.home, aircraft.gps,
       aircraft.position, aircraft.attitude, aircraft.gimbal, aircraft.zoom, aircraft.terrain,
       aircraft.battery, channels_at(time));
  if (aircraft.utc) state.emplace_back(reading::Clock{*aircraft.utc});
  return state;
}

auto History::between(Time from, Time to) const -> Entries {
  Entries entries;
  const auto gather = [&]<class Kind>(const std::deque<Timed<Kind>>& series) {
    auto next = std::ranges::upper_bound(series, from, {}, &Timed<Kind>::first);
    for (; next != series.end() && next->first <= to; ++next) entries.emplace_back(*next);
  };
  std::apply([&](const auto&... series) { (gather(series), ...); }, series_);
  std::ranges::stable_sort(entries, {}, &Entries::value_type::first);
  return entries;
}

}  // namespace tpu::feed
