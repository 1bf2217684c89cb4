#include "app/drone-feed/mavlink/readings.h"

#include <cmath>

#include "app/drone-feed/mavlink/fields.h"

namespace tpu::mavlink {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using vision::kDegree;

constexpr uint16_t kNotKnown = UINT16_MAX;
constexpr uint8_t kNoFix = 1, kFix3d = 3;
constexpr uint16_t kYawLocked = 16, kYawFromVehicle = 32, kYawFromNorth = 64;

bool is_finite(const vision::Angles& angles) {
  return std::isfinite(angles.roll + angles.pitch + angles.yaw);
}

std::optional<reading::Reading> read_position(const Packet& packet) {
  const vision::Place place{get<int32_t>(packet, 4) / 1e7, get<int32_t>(packet, 8) / 1e7};
  if (!reading::is_real(place)) return std::nullopt;
  return reading::Position{
      .place = place,
      .height = get<int32_t>(packet, 16) / 1e3,
      .altitude = get<int32_t>(packet, 12) / 1e3,
      .velocity = {get<int16_t>(packet, 20) / 1e2, get<int16_t>(packet, 22) / 1e2,
                   get<int16_t>(packet, 24) / 1e2}};
}

std::optional<reading::Reading> read_attitude(const Packet& packet) {
  const auto [roll, pitch, yaw] = get<std::array<float, 3>>(packet, 4);
  const vision::Angles angles{roll / kDegree, pitch / kDegree, yaw / kDegree};
  if (!is_finite(angles)) return std::nullopt;
  return reading::Attitude{angles};
}

std::optional<reading::Reading> read_gimbal(const Packet& packet) {
  reading::Gimbal gimbal;
  if (packet.id == MessageId::kMountStatus) {
    const auto [pitch, roll, yaw] = get<std::array<int32_t, 3>>(packet, 0);
    gimbal.angles = {roll / 1e2, pitch / 1e2, yaw / 1e2};
  } else if (packet.id == MessageId::kMountOrientation) {
    const auto [roll, pitch, yaw, from_north] = get<std::array<float, 4>>(packet, 4);
    gimbal = {{roll, pitch, std::isnan(yaw) ? from_north : yaw}, std::isnan(yaw)};
  } else {
    const auto [w, x, y, z] = get<std::array<float, 4>>(packet, 4);
    if (!(std::abs(w * w + x * x + y * y + z * z - 1) < 0.1F)) return std::nullopt;
    // An older gimbal names no frame, and counts from north while its yaw is locked.
    const auto flags = get<uint16_t>(packet, 36);
    gimbal = {vision::Rotation{w, x, y, z}.angles(),
              !(flags & kYawFromVehicle) && (flags & (kYawFromNorth | kYawLocked))};
  }
  if (!is_finite(gimbal.angles)) return std::nullopt;
  return gimbal;
}

reading::Gps read_gps(const Packet& packet) {
  const uint8_t satellites = packet.payload[29];
  reading::Gps gps{.has_fix = packet.payload[28] >= kFix3d,
                   .satellites = satellites == UINT8_MAX ? 0 : satellites};
  const auto dilution = get<uint16_t>(packet, 20);
  if (dilution != 0 && dilution != kNotKnown) gps.dilution = dilution / 1e2;
  const auto accuracy = get<uint32_t>(packet, 34);
  if (accuracy != 0 && accuracy != UINT32_MAX) gps.accuracy = accuracy / 1e3;
  return gps;
}

reading::Channels read_channels(const Packet& packet) {
  reading::Channels channels;
  for (size_t i = 0; i < channels.pulses.size() && i < packet.payload[40]; ++i) {
    const auto pulse = get<uint16_t>(packet, 4 + 2 * i);
    if (pulse != kNotKnown) channels.pulses[i] = pulse;
  }
  return channels;
}

struct ReportWriter {
  uint32_t boot_ms;

  Packet operator()(const reading::Position& position) const {
    Writer fields = Writer(MessageId::kGlobalPosition).put(boot_ms).position(position);
    const auto [north, east, down] = position.velocity;
    for (const double speed : {north, east, down}) fields.put(whole<int16_t>(speed * 1e2));
    return fields.put(kNotKnown).packet();  // the heading
  }
  Packet operator()(const reading::Attitude& attitude) const {
    Writer fields = Writer(MessageId::kAttitude).put(boot_ms);
    const auto [roll, pitch, yaw] = attitude.angles;
    for (const double angle : {roll, pitch, yaw}) fields.put(static_cast<float>(angle * kDegree));
    return fields.packet();
  }
  Packet operator()(const reading::Gimbal& gimbal) const {
    Writer fields = Writer(MessageId::kGimbalAttitude).put(boot_ms);
    const auto [w, x, y, z] = vision::Rotation::of(gimbal.angles);
    for (const double part : {w, x, y, z}) fields.put(static_cast<float>(part));
    return fields.skip(16).put(gimbal.yaw_from_north ? kYawFromNorth : kYawFromVehicle).packet();
  }
  Packet operator()(const reading::Gps& gps) const {
    Writer fields = Writer(MessageId::kGpsRaw).put(uint64_t{boot_ms} * 1000).skip(12);
    fields.put(gps.dilution ? whole<uint16_t>(*gps.dilution * 1e2) : kNotKnown);
    fields.put(kNotKnown).put(kNotKnown).put(kNotKnown).put(gps.has_fix ? kFix3d : kNoFix);
    fields.put(static_cast<uint8_t>(gps.satellites)).skip(4);
    return fields.put(whole<uint32_t>(gps.accuracy.value_or(0) * 1e3)).packet();
  }
  Packet operator()(const reading::Clock& clock) const {
    const int64_t since_1970 = clock.utc.time_since_epoch().count();
    return Writer(MessageId::kSystemTime).put(since_1970).put(boot_ms).packet();
  }
  Packet operator()(const reading::Channels& channels) const {
    Writer fields = Writer(MessageId::kRadioChannels).put(boot_ms).put(channels.pulses);
    return fields.put(static_cast<uint8_t>(channels.pulses.size())).put(uint8_t{255}).packet();
  }
  Packet operator()(const reading::Battery& battery) const {
    const auto millivolts = whole<uint16_t>(battery.volts * 1e3);
    return Writer(MessageId::kSystemStatus).skip(14).put(millivolts).packet();
  }
  Packet operator()(const reading::Landed& landed) const {
    constexpr uint8_t kQuadrotor = 2, kGeneric = 0, kArmed = 128;
    Writer fields = Writer(MessageId::kHeartbeat).skip(4).put(kQuadrotor).put(kGeneric);
    return fields.put(landed.is_landed ? uint8_t{0} : kArmed).packet();
  }
};

}  // namespace

std::optional<Report> read_report(const Packet& packet) {
  const auto timed = [&](const std::optional<reading::Reading>& reading, size_t offset = 0) {
    const milliseconds boot_time(get<uint32_t>(packet, offset));
    if (!reading) return std::optional<Report>();
    return std::optional(
        Report{*reading, boot_time.count() ? std::optional(boot_time) : std::nullopt});
  };
  switch (packet.id) {
    case MessageId::kGlobalPosition:
      return timed(read_position(packet));
    case MessageId::kAttitude:
      return timed(read_attitude(packet));
    // Their times may be by a gimbal's clock, or of the radio's last packet.
    case MessageId::kGimbalAttitude:
    case MessageId::kMountOrientation:
    case MessageId::kMountStatus:
      if (const auto gimbal = read_gimbal(packet)) return Report{*gimbal};
      return std::nullopt;
    case MessageId::kRadioChannels:
      return Report{read_channels(packet)};
    case MessageId::kGpsRaw:
      return Report{read_gps(packet)};
    case MessageId::kSystemTime: {
      const reading::UtcTime utc(microseconds(get<int64_t>(packet, 0)));
      return reading::is_real(utc) ? timed(reading::Clock{utc}, 8) : std::nullopt;
    }
    case MessageId::kSystemStatus: {
      const auto millivolts = get<uint16_t>(packet, 14);
      if (millivolts == 0 || millivolts == kNotKnown) return std::nullopt;
      return Report{reading::Battery{millivolts / 1e3}};
    }
    default:
      return std::nullopt;
  }
}

Packet write_report(const reading::Reading& reading, milliseconds boot_time) {
  Packet packet = std::visit(ReportWriter{static_cast<uint32_t>(boot_time.count())}, reading);
  packet.sender = {1, 1};
  return packet;
}

}  // namespace tpu::mavlink
