#include "app/drone-feed/flight/mavlink/writing.h"

#include <algorithm>
#include <limits>

namespace tpu::mavlink {
namespace {

struct ReportWriter {
  static constexpr Address kSender{1, 1};
  static constexpr uint8_t kQuadrotor = 2, kArmed = 128, kStandby = 3, kActive = 4;
  static constexpr uint8_t kNoFix = 1, kFix3d = 3;
  static constexpr uint16_t kNotKnown = UINT16_MAX, kYawFromVehicle = 32, kYawFromNorth = 64;
  static constexpr double kDegree = vision::kDegree;

  uint32_t boot_ms;

  template <class Integer = int32_t>
  static Integer whole(double value) {
    using Limits = std::numeric_limits<Integer>;
    return static_cast<Integer>(
        std::clamp<int64_t>(std::llround(value), Limits::min(), Limits::max()));
  }

  Packet operator()(const reading::Position& position) const {
    const auto [north, east, down] = position.velocity;
    const Coordinates at{whole(position.place.latitude * 1e7),
                         whole(position.place.longitude * 1e7), whole(position.altitude * 1e3),
                         whole(position.height * 1e3)};
    return pack(
        GlobalPositionInt{boot_ms, at, whole<int16_t>(north * 1e2), whole<int16_t>(east * 1e2),
                          whole<int16_t>(down * 1e2), kNotKnown},
        kSender);
  }
  Packet operator()(const reading::Attitude& attitude) const {
    const auto [roll, pitch, yaw] = attitude.angles;
    return pack(
        Attitude{boot_ms, float(roll * kDegree), float(pitch * kDegree), float(yaw * kDegree)},
        kSender);
  }
  Packet operator()(const reading::Gimbal& gimbal) const {
    const auto [w, x, y, z] = vision::Rotation::of(gimbal.angles);
    return pack(GimbalDeviceAttitudeStatus{.time_boot_ms = boot_ms,
                                           .q = {float(w), float(x), float(y), float(z)},
                                           .flags = gimbal.yaw_from_north ? kYawFromNorth
                                                                          : kYawFromVehicle},
                kSender);
  }
  Packet operator()(const reading::Zoom& zoom) const {
    return pack(CameraFovStatus{.time_boot_ms = boot_ms, .hfov = float(zoom.hfov_degrees)},
                kSender);
  }
  Packet operator()(const reading::Gps& gps) const {
    return pack(GpsRawInt{.time_usec = uint64_t{boot_ms} * 1000,
                          .eph = gps.dilution ? whole<uint16_t>(*gps.dilution * 1e2) : kNotKnown,
                          .fix_type = gps.has_fix ? kFix3d : kNoFix,
                          .satellites_visible = static_cast<uint8_t>(gps.satellites),
                          .h_acc = whole<uint32_t>(gps.accuracy.value_or(0) * 1e3)},
                kSender);
  }
  Packet operator()(const reading::Clock& clock) const {
    return pack(SystemTime{clock.utc.time_since_epoch().count(), boot_ms}, kSender);
  }
  Packet operator()(const reading::Channels& channels) const {
    return pack(RcChannels{boot_ms, channels.pulses, uint8_t(channels.pulses.size()), UINT8_MAX},
                kSender);
  }
  Packet operator()(const reading::Battery& battery) const {
    return pack(SysStatus{.voltage_battery = whole<uint16_t>(battery.volts * 1e3)}, kSender);
  }
  Packet operator()(const reading::Landed& landed) const {
    return pack(Heartbeat{.type = kQuadrotor,
                          .base_mode = landed.is_landed ? uint8_t{0} : kArmed,
                          .system_status = landed.is_landed ? kStandby : kActive,
                          .mavlink_version = 3},
                kSender);
  }
  Packet operator()(const reading::Crowd& crowd) const {
    Packet beat = (*this)(reading::Landed{});
    beat.sender.system += crowd.is_crowded;
    return beat;
  }
  Packet operator()(const reading::Home& home) const {
    return pack(HomePosition{whole(home.place.latitude * 1e7), whole(home.place.longitude * 1e7),
                             whole(home.altitude * 1e3)},
                kSender);
  }
  Packet operator()(const reading::Terrain& terrain) const {
    return pack(TerrainReport{whole(terrain.place.latitude * 1e7),
                              whole(terrain.place.longitude * 1e7), float(terrain.altitude),
                              float(terrain.clearance), whole<uint16_t>(terrain.spacing)},
                kSender);
  }
  Packet operator()(const reading::Tiles& /*tiles*/) const {
    return pack(EncapsulatedData{}, kSender);
  }
};

}  // namespace

Packet write_report(const reading::Reading& reading, std::chrono::milliseconds boot_time) {
  return std::visit(ReportWriter{static_cast<uint32_t>(boot_time.count())}, reading);
}

std::vector<uint8_t> log_entry(UtcTime time, const Packet& packet) {
  std::vector<uint8_t> entry(8);
  for (size_t i = 0; i < entry.size(); ++i) {
    entry[i] = static_cast<uint8_t>(time.time_since_epoch().count() >> (56 - 8 * i));
  }
  for (const uint8_t byte : encode(packet)) entry.push_back(byte);
  return entry;
}

}  // namespace tpu::mavlink
