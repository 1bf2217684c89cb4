#include "app/drone-feed/flight/mavlink/readings.h"

#include <cmath>

namespace tpu::mavlink {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using vision::kDegree;

constexpr uint16_t kNotKnown = UINT16_MAX;
constexpr uint8_t kFix3d = 3;
constexpr uint16_t kStowed = 1 | 2, kYawLocked = 16, kYawFromVehicle = 32, kYawFromNorth = 64;

bool is_finite(const vision::Angles& angles) {
  return std::isfinite(angles.roll + angles.pitch + angles.yaw);
}

vision::Angles angles_of(Quaternion q) {
  if (!(std::abs(q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z - 1) < 0.1F)) return {NAN};
  return vision::Rotation{q.w, q.x, q.y, q.z}.angles();
}

Report timed(const reading::Reading& reading, uint32_t boot_ms) {
  return {reading, boot_ms ? std::optional(milliseconds(boot_ms)) : std::nullopt};
}

std::optional<Report> position_report(const GlobalPositionInt& message) {
  const vision::Place place{message.at.lat / 1e7, message.at.lon / 1e7};
  if (!reading::is_real(place)) return std::nullopt;
  return timed(
      reading::Position{.place = place,
                        .height = message.at.relative_alt / 1e3,
                        .altitude = message.at.alt / 1e3,
                        .velocity = {message.vx / 1e2, message.vy / 1e2, message.vz / 1e2}},
      message.time_boot_ms);
}

std::optional<Report> home_report(const HomePosition& message) {
  const vision::Place place{message.latitude / 1e7, message.longitude / 1e7};
  if (!reading::is_real(place)) return std::nullopt;
  return Report{reading::Home{place, message.altitude / 1e3}};
}

// With no map of the place, ArduPilot repeats its last height and gives no spacing.
std::optional<Report> terrain_report(const TerrainReport& message) {
  const reading::Terrain terrain{{message.lat / 1e7, message.lon / 1e7},
                                 message.terrain_height,
                                 message.current_height,
                                 1.0 * message.spacing};
  if (terrain.spacing == 0 || !reading::is_real(terrain.place) ||
      !std::isfinite(terrain.altitude + terrain.clearance)) {
    return std::nullopt;
  }
  return Report{terrain};
}

std::optional<Report> attitude_report(const vision::Angles& angles, uint32_t boot_ms) {
  if (!is_finite(angles)) return std::nullopt;
  return timed(reading::Attitude{angles}, boot_ms);
}

// Its time may be by the gimbal's own clock.
std::optional<Report> gimbal_report(const reading::Gimbal& gimbal, uint8_t device) {
  if (!is_finite(gimbal.angles)) return std::nullopt;
  return Report{.reading = gimbal, .device = device};
}

template <class Message>
Report gps_report(const Message& message) {
  reading::Gps gps{
      .has_fix = message.fix_type >= kFix3d,
      .satellites = message.satellites_visible == UINT8_MAX ? 0 : message.satellites_visible};
  if (message.eph != 0 && message.eph != kNotKnown) gps.dilution = message.eph / 1e2;
  if (message.h_acc != 0 && message.h_acc != UINT32_MAX) gps.accuracy = message.h_acc / 1e3;
  return {gps};
}

// Its time is that of the radio's last packet.
Report channels_report(const RcChannels& message) {
  reading::Channels channels{message.chan_raw};
  for (size_t i = 0; i < channels.pulses.size(); ++i) {
    if (i >= message.chancount || channels.pulses[i] == kNotKnown) channels.pulses[i] = 0;
  }
  return {channels};
}

/// A gimbal or camera is known by its component, unless the autopilot speaks for it.
std::optional<Report> payload_report(const Packet& packet) {
  const auto device = [&](uint8_t id) { return id ? id : packet.sender.component; };
  if (const auto mount = packet.as<MountStatus>()) {
    return gimbal_report({{mount->roll / 1e2, mount->pitch / 1e2, mount->yaw / 1e2}}, device(0));
  }
  if (const auto mount = packet.as<MountOrientation>()) {
    const bool from_north = std::isnan(mount->yaw);
    return gimbal_report(
        {{mount->roll, mount->pitch, from_north ? mount->yaw_absolute : mount->yaw}, from_north},
        device(0));
  }
  if (const auto status = packet.as<GimbalDeviceAttitudeStatus>()) {
    // An older gimbal names no frame, and counts from north while its yaw is locked.
    const uint16_t flags = status->flags;
    return gimbal_report(
        {.angles = angles_of(status->q),
         .yaw_from_north = !(flags & kYawFromVehicle) && (flags & (kYawFromNorth | kYawLocked)),
         .is_stowed = (flags & kStowed) != 0},
        device(status->gimbal_device_id));
  }
  if (const auto view = packet.as<CameraFovStatus>(); view && view->hfov > 0 && view->hfov < 180) {
    return Report{.reading = reading::Zoom{view->hfov}, .device = device(view->camera_device_id)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Report> read_report(const Packet& packet) {
  if (const auto position = packet.as<GlobalPositionInt>()) return position_report(*position);
  if (const auto turn = packet.as<Attitude>()) {
    return attitude_report({turn->roll / kDegree, turn->pitch / kDegree, turn->yaw / kDegree},
                           turn->time_boot_ms);
  }
  if (const auto turn = packet.as<AttitudeQuaternion>()) {
    return attitude_report(angles_of(turn->q), turn->time_boot_ms);
  }
  if (const auto gps = packet.as<GpsRawInt>()) return gps_report(*gps);
  if (const auto gps = packet.as<Gps2Raw>()) return gps_report(*gps);
  if (const auto channels = packet.as<RcChannels>()) return channels_report(*channels);
  if (const auto home = packet.as<HomePosition>()) return home_report(*home);
  if (const auto terrain = packet.as<TerrainReport>()) return terrain_report(*terrain);
  if (const auto time = packet.as<SystemTime>()) {
    const UtcTime utc(microseconds(int64_t{time->time_unix_usec}));
    if (tpu::is_real(utc)) return timed(reading::Clock{utc}, time->time_boot_ms);
  }
  if (const auto status = packet.as<SysStatus>()) {
    const uint16_t millivolts = status->voltage_battery;
    if (millivolts != 0 && millivolts != kNotKnown)
      return Report{reading::Battery{millivolts / 1e3}};
  }
  return payload_report(packet);
}

}  // namespace tpu::mavlink
