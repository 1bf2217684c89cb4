// The messages that are read or written, with their fields as they lie on the wire: from the widest
// to the narrowest, and then the extensions. Those after the last that we use are left out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tpu::mavlink {

struct MessageKind {
  uint32_t id;
  uint8_t crc_extra;  // one more byte for the checksum, which stands for the layout
};

template <class Message>
inline constexpr uint32_t kId = Message::kKind.id;

template <size_t size>
using Text = std::array<char, size>;

struct [[gnu::packed]] Quaternion {
  float w, x, y, z;
};
struct [[gnu::packed]] Coordinates {
  int32_t lat, lon, alt, relative_alt;
};
struct [[gnu::packed]] Stream {
  float framerate;
  uint32_t bitrate;
  uint16_t flags, resolution_h, resolution_v, rotation, hfov;
  uint8_t stream_id;
};

struct [[gnu::packed]] Heartbeat {
  static constexpr MessageKind kKind{0, 50};
  uint32_t custom_mode;
  uint8_t type, autopilot, base_mode, system_status, mavlink_version;
};
struct [[gnu::packed]] SysStatus {
  static constexpr MessageKind kKind{1, 124};
  uint32_t sensors_present, sensors_enabled, sensors_health;
  uint16_t load, voltage_battery;
};
struct [[gnu::packed]] SystemTime {
  static constexpr MessageKind kKind{2, 137};
  int64_t time_unix_usec;
  uint32_t time_boot_ms;
};
struct [[gnu::packed]] GpsRawInt {
  static constexpr MessageKind kKind{24, 24};
  uint64_t time_usec;
  int32_t lat, lon, alt;
  uint16_t eph, epv, vel, cog;
  uint8_t fix_type, satellites_visible;
  int32_t alt_ellipsoid;
  uint32_t h_acc;
};
struct [[gnu::packed]] Attitude {
  static constexpr MessageKind kKind{30, 39};
  uint32_t time_boot_ms;
  float roll, pitch, yaw;
};
struct [[gnu::packed]] AttitudeQuaternion {
  static constexpr MessageKind kKind{31, 246};
  uint32_t time_boot_ms;
  Quaternion q;
};
struct [[gnu::packed]] GlobalPositionInt {
  static constexpr MessageKind kKind{33, 104};
  uint32_t time_boot_ms;
  Coordinates at;
  int16_t vx, vy, vz;
  uint16_t hdg;
};
struct [[gnu::packed]] RcChannels {
  static constexpr MessageKind kKind{65, 118};
  uint32_t time_boot_ms;
  std::array<uint16_t, 18> chan_raw;
  uint8_t chancount, rssi;
};
struct [[gnu::packed]] CommandInt {
  static constexpr MessageKind kKind{75, 158};
  float param1, param2, param3, param4;
  int32_t param5, param6;
  float param7;
  uint16_t command;
  uint8_t target_system, target_component;
};
struct [[gnu::packed]] CommandLong {
  static constexpr MessageKind kKind{76, 152};
  float param1, param2, param3, param4, param5, param6, param7;
  uint16_t command;
  uint8_t target_system, target_component;
};
struct [[gnu::packed]] CommandAck {
  static constexpr MessageKind kKind{77, 143};
  uint16_t command;
  uint8_t result, progress;
  int32_t result_param2;
  uint8_t target_system, target_component;
};
struct [[gnu::packed]] Gps2Raw {
  static constexpr MessageKind kKind{124, 87};
  uint64_t time_usec;
  int32_t lat, lon, alt;
  uint32_t dgps_age;
  uint16_t eph, epv, vel, cog;
  uint8_t fix_type, satellites_visible, dgps_numch;
  uint16_t yaw;
  int32_t alt_ellipsoid;
  uint32_t h_acc;
};
struct [[gnu::packed]] EncapsulatedData {
  static constexpr MessageKind kKind{131, 223};
  uint16_t seqnr;
  std::array<uint8_t, 253> data;
};
struct [[gnu::packed]] TerrainReport {
  static constexpr MessageKind kKind{136, 1};
  int32_t lat, lon;
  float terrain_height, current_height;
  uint16_t spacing;
};
struct [[gnu::packed]] MountStatus {
  static constexpr MessageKind kKind{158, 134};
  int32_t pitch, roll, yaw;
};
struct [[gnu::packed]] HomePosition {
  static constexpr MessageKind kKind{242, 104};
  int32_t latitude, longitude, altitude;
};
struct [[gnu::packed]] ExtendedSysState {
  static constexpr MessageKind kKind{245, 130};
  uint8_t vtol_state, landed_state;
};
struct [[gnu::packed]] NamedValueFloat {
  static constexpr MessageKind kKind{251, 170};
  uint32_t time_boot_ms;
  float value;
  Text<10> name;
};
struct [[gnu::packed]] StatusText {
  static constexpr MessageKind kKind{253, 83};
  uint8_t severity;
  Text<50> text;
};
struct [[gnu::packed]] CameraInformation {
  static constexpr MessageKind kKind{259, 92};
  uint32_t time_boot_ms, firmware_version;
  float focal_length, sensor_size_h, sensor_size_v;
  uint32_t flags;
  uint16_t resolution_h, resolution_v, cam_definition_version;
  Text<32> vendor_name, model_name;
};
struct [[gnu::packed]] CameraSettings {
  static constexpr MessageKind kKind{260, 146};
  uint32_t time_boot_ms;
  uint8_t mode_id;
  float zoom_level, focus_level;
};
struct [[gnu::packed]] StorageInformation {
  static constexpr MessageKind kKind{261, 179};
  uint32_t time_boot_ms;
};
struct [[gnu::packed]] CameraCaptureStatus {
  static constexpr MessageKind kKind{262, 12};
  uint32_t time_boot_ms;
  float image_interval;
  uint32_t recording_time_ms;
  float available_capacity;
  uint8_t image_status, video_status;
  int32_t image_count;
};
struct [[gnu::packed]] CameraImageCaptured {
  static constexpr MessageKind kKind{263, 133};
  uint64_t time_utc;
  uint32_t time_boot_ms;
  Coordinates at;
  Quaternion q;
  int32_t image_index;
  uint8_t camera_id, capture_result;
};
struct [[gnu::packed]] MountOrientation {
  static constexpr MessageKind kKind{265, 26};
  uint32_t time_boot_ms;
  float roll, pitch, yaw, yaw_absolute;
};
struct [[gnu::packed]] VideoStreamInformation {
  static constexpr MessageKind kKind{269, 109};
  Stream stream;
  uint8_t count, type;
  Text<32> name;
  Text<160> uri;
  uint8_t encoding;
};
struct [[gnu::packed]] VideoStreamStatus {
  static constexpr MessageKind kKind{270, 59};
  Stream stream;
};
struct [[gnu::packed]] CameraFovStatus {
  static constexpr MessageKind kKind{271, 22};
  uint32_t time_boot_ms;
  int32_t lat_camera, lon_camera, alt_camera, lat_image, lon_image, alt_image;
  Quaternion q;
  float hfov, vfov;
  uint8_t camera_device_id;
};
struct [[gnu::packed]] GimbalDeviceAttitudeStatus {
  static constexpr MessageKind kKind{285, 137};
  uint32_t time_boot_ms;
  Quaternion q;
  float angular_velocity_x, angular_velocity_y, angular_velocity_z;
  uint32_t failure_flags;
  uint16_t flags;
  uint8_t target_system, target_component;
  float delta_yaw, delta_yaw_velocity;
  uint8_t gimbal_device_id;
};

template <class... Messages>
inline constexpr std::array kKindsOf{Messages::kKind...};
/// The parser passes on only these.
inline constexpr auto kKnownKinds =
    kKindsOf<Heartbeat, SysStatus, SystemTime, GpsRawInt, Attitude, AttitudeQuaternion,
             GlobalPositionInt, RcChannels, CommandInt, CommandLong, CommandAck, Gps2Raw,
             EncapsulatedData, TerrainReport, MountStatus, HomePosition, ExtendedSysState,
             NamedValueFloat, StatusText, CameraInformation, CameraSettings, StorageInformation,
             CameraCaptureStatus, CameraImageCaptured, MountOrientation, VideoStreamInformation,
             VideoStreamStatus, CameraFovStatus, GimbalDeviceAttitudeStatus>;

}  // namespace tpu::mavlink
