#include "app/drone-feed/flight/mavlink/autopilot.h"

#include <algorithm>
#include <utility>

#include "app/drone-feed/flight/mavlink/messages.h"

namespace tpu::mavlink {
namespace {

using namespace std::chrono_literals;

constexpr uint8_t kArduPilot = 3, kPx4 = 12;
constexpr uint8_t kTailsitters[] = {19, 20, 23};
constexpr uint8_t kArmedFlag = 128, kStateStandby = 3, kStateActive = 4;
constexpr uint8_t kOnGround = 1, kOnTheWing = 4;
constexpr auto kStateLasts = 3s;
constexpr auto kFirstReview = 300ms, kReviewInterval = 4500ms;
/// ArduPilot complains to the pilot of each request for a message that it was built without.
constexpr int kReviewsForExtras = 2;

// A bridge from another protocol may fill in no mode at all.
bool is_disarmed(const Heartbeat& beat) {
  return !(beat.base_mode & kArmedFlag) &&
         (beat.base_mode != 0 || beat.system_status != kStateActive);
}

}  // namespace

Autopilot::Autopilot(Address address, uint8_t gimbal_id, Time now)
    : address_(address),
      payload_(gimbal_id),
      counted_since_(now),
      next_review_(now + kFirstReview) {}

bool Autopilot::handle(const Packet& packet, std::optional<Report> report, Time arrival,
                       const reading::Handler& on_reading) {
  const bool is_payloads = report && report->device != 0;
  if (is_payloads ? packet.sender.system != address_.system : packet.sender != address_)
    return false;
  ++counts_[packet.id];
  const std::optional<Time> time = report && report->boot_time
                                       ? clock_.when_sent(*report->boot_time, arrival)
                                       : clock_.when_sent(arrival);
  if (!time || (is_payloads && !clock_.knows_delay(arrival))) return true;
  if (std::exchange(restarts_, clock_.restarts()) != clock_.restarts()) {
    take_off_ = {};
    last_heard_.erase(kId<HomePosition>);
    reviews_ = 0;
  }
  last_heard_[packet.id] = *time;
  state_ = packet.as<ExtendedSysState>().value_or(state_);
  if (const auto beat = packet.as<Heartbeat>()) {
    beat_ = *beat;
    if (is_disarmed(beat_)) take_off_.note_disarmed(*time);
  }
  if (packet.id == kId<Heartbeat> || packet.id == kId<ExtendedSysState>) {
    on_reading(*time, reading::Landed{is_landed(*time)});
  }
  if (report && refine(packet, *report, *time)) on_reading(*time, report->reading);
  return true;
}

bool Autopilot::is_recent(uint32_t message, Time time, Time span) const {
  const auto last = last_heard_.find(message);
  return last != last_heard_.end() && time - last->second < span;
}

bool Autopilot::is_landed(Time time) const {
  const bool is_standing_by = beat_.autopilot == kArduPilot && beat_.system_status == kStateStandby;
  return (is_recent(kId<Heartbeat>, time, kStateLasts) && (is_disarmed(beat_) || is_standing_by)) ||
         (is_recent(kId<ExtendedSysState>, time, kStateLasts) && state_.landed_state == kOnGround);
}

bool Autopilot::refine(const Packet& packet, Report& report, Time time) {
  if (auto* position = std::get_if<reading::Position>(&report.reading)) {
    // Until it has a home, PX4 gives the altitude as the height.
    const bool is_px4 = beat_.autopilot == kPx4;
    position->has_height = !is_px4 || position->height != position->altitude ||
                           last_heard_.contains(kId<HomePosition>);
    position->boot_time = report.boot_time;
    take_off_.correct(*position, time, is_px4);
  } else if (auto* attitude = std::get_if<reading::Attitude>(&report.reading)) {
    return refine(packet.id, *attitude, time);
  } else if (const auto* gps = std::get_if<reading::Gps>(&report.reading)) {
    // The autopilot flies by whichever receiver has a fix.
    const bool is_second = packet.id == kId<Gps2Raw>;
    has_fix_[is_second] = gps->has_fix;
    const bool first_serves = is_recent(kId<GpsRawInt>, time, kStateLasts) && has_fix_[0];
    const bool second_serves =
        !first_serves && is_recent(kId<Gps2Raw>, time, kStateLasts) && has_fix_[1];
    return is_second == second_serves;
  } else if (auto* gimbal = std::get_if<reading::Gimbal>(&report.reading)) {
    if (!payload_.takes_gimbal(packet.id, report.device)) return false;
    if (packet.sender == address_ && beat_.autopilot != kPx4) {
      gimbal->frame = payload_.frame_of(*gimbal, airframe_, time);
    }
  } else if (std::holds_alternative<reading::Zoom>(report.reading)) {
    return payload_.takes_camera(report.device);
  }
  return true;
}

bool Autopilot::refine(uint32_t message, reading::Attitude& attitude, Time time) {
  if (message != kId<Attitude> && is_recent(kId<Attitude>, time, 1s)) return false;
  const bool is_on_the_wing =
      is_recent(kId<ExtendedSysState>, time, kStateLasts) && state_.vtol_state == kOnTheWing;
  attitude.may_be_turned = beat_.autopilot == kArduPilot && !is_on_the_wing &&
                           std::ranges::count(kTailsitters, uint8_t{beat_.type}) > 0;
  airframe_ = attitude.angles;
  return true;
}

std::vector<Packet> Autopilot::requests(Needs needs, Time now) {
  if (now < next_review_) return {};
  const Time span = now - std::exchange(counted_since_, now);
  next_review_ = now + kReviewInterval;
  std::map<uint32_t, int> counts = std::exchange(counts_, {});
  // Lost heartbeats show that it is the link that falls short, and not the rates.
  if (reviews_ > 0 && last_heard_.contains(kId<Heartbeat>) && counts[kId<Heartbeat>] < span / 1s)
    return {};
  // PX4 sends no position until it has one, whatever the rate.
  const bool has_position = beat_.autopilot != kPx4 || has_fix_[0] || has_fix_[1];
  const bool extras = reviews_++ < kReviewsForExtras;
  const std::pair<uint32_t, int> rates[] = {
      {kId<Attitude>, 20},
      {kId<GlobalPositionInt>, has_position ? 5 : 0},
      {kId<GpsRawInt>, 1},
      {kId<SystemTime>, 1},
      {kId<SysStatus>, 1},
      {kId<ExtendedSysState>, extras || last_heard_.contains(kId<ExtendedSysState>) ? 1 : 0},
      {kId<Gps2Raw>, extras || last_heard_.contains(kId<Gps2Raw>) ? 1 : 0},
      {kId<HomePosition>, extras && !last_heard_.contains(kId<HomePosition>) ? 1 : 0},
      {kId<TerrainReport>, extras && beat_.autopilot == kArduPilot ? 1 : 0},
      {kId<GimbalDeviceAttitudeStatus>, needs.gimbal ? 10 : 0},
      {kId<CameraFovStatus>, needs.gimbal && extras ? 2 : 0},
      {kId<RcChannels>, needs.channels ? 10 : 0}};
  std::vector<Packet> packets;
  for (const auto& [id, rate] : rates) {
    if (counts[id] * 1s < span * rate * 2 / 3)
      packets.push_back(interval_request(address_, id, rate));
  }
  return packets;
}

}  // namespace tpu::mavlink
