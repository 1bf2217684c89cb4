#pragma once

#include <cmath>

#include "app/drone-feed/base/network.h"
#include "app/drone-feed/base/settings.h"

namespace tpu::feed {

struct MavlinkSettings {
  std::optional<Endpoint> connect, listen;
  std::string serial;
  int baud = 115200;
  int system_id = 0;
  std::string uri;

  Keys keys();
  int links() const { return !!connect + !!listen + !serial.empty(); }
};

struct MspSettings {
  std::string serial;
  int baud = 115200;

  Keys keys();
};

struct TelemetrySettings {
  std::string file;
  double offset_seconds = 0;

  Keys keys();
};

struct ViewSettings {
  double hfov_degrees = 0;  // 0 if it is not given
  std::string calibration;
  double pitch_degrees = NAN;  // if it is not given
  double yaw_degrees = 0, roll_degrees = 0;
  bool gimbal = false;
  int gimbal_id = 0;
  std::string gimbal_frame;  // empty if it is not given
  double latency_ms = 0;
  double heading_error_degrees = 3, height_error_metres = 2;
  std::string terrain;

  Keys keys();
  bool has_lens() const { return hfov_degrees > 0 || !calibration.empty(); }
  bool has_aim() const { return gimbal || !std::isnan(pitch_degrees); }
};

/// Radio channels, from 1. A switch that is not used has 0.
struct SwitchSettings {
  int overlay = 0, record = 0, mark = 0;

  Keys keys();
  bool any() const { return overlay || record || mark; }
};

struct FlightSettings {
  MavlinkSettings mavlink;
  MspSettings msp;
  TelemetrySettings telemetry;
  ViewSettings view;
  SwitchSettings switches;
  bool is_recorded = false;  // the source is a recording, with logs of its own

  /// A single pass has no links. Throws Error for keys that do not go together.
  static FlightSettings of(const Settings& settings);
  bool has_link() const { return mavlink.links() > 0 || !msp.serial.empty(); }
  bool has_telemetry() const { return has_link() || !telemetry.file.empty() || is_recorded; }
};

}  // namespace tpu::feed
