// What the configuration file and the flags decide. docs/drone-feed.md explains each key.
#pragma once

#include <chrono>
#include <cmath>
#include <map>
#include <optional>
#include <string>

#include "app/drone-feed/base/chain.h"
#include "app/drone-feed/base/network.h"

namespace tpu::feed {

enum class SourceKind { kCamera, kFile, kUrl, kDemo };

struct SourceSettings {
  std::string location = "camera";
  bool wait = false;
  double timeout_seconds = 2;
  int queue_frames = 2;

  SourceKind kind() const;
  /// An .sdp file, which stands for a live stream.
  bool is_session_description() const;
};

struct CameraSettings {
  std::string driver = "auto";
  std::string name;
  int width = 640, height = 480, fps = 30;
  std::string format = "auto";
  int rotation = 0;
  int shutter_us = 0;
  std::string focus = "default";
  double lens_position = 0;
  std::string sensor_mode = "full";
};

struct InferenceSettings {
  Properties properties;  // of the tpuinfer element
  bool track = true;
  std::string results;
  Properties tracker_properties;  // of tputrack
  int results_megabytes = 1000;
};

struct EncoderSettings {
  std::string kind = "auto";
  int bitrate_kbps = 2500;
  double keyframe_seconds = 1;
  std::string preset = "superfast";
  bool zero_copy = true;
};

struct RtspSettings {
  std::optional<bool> enabled;
  std::optional<Endpoint> listen;
  std::string user, password;
  bool allow_anonymous = false;
  int max_viewers = 16;

  Endpoint endpoint() const { return listen.value_or(Endpoint{"127.0.0.1", 8554}); }
};

struct WebSettings {
  std::optional<Endpoint> listen;
  std::string user, password;
  bool allow_anonymous = false;
  std::string hosts;
  int max_viewers = 8;
};

struct RecordSettings {
  std::string folder;
  double segment_seconds = 60;
  int max_megabytes = 4000;
};

struct DisplaySettings {
  bool enabled = false;
  std::string sink = "auto";
};

struct MavlinkSettings {
  std::optional<Endpoint> connect, listen;
  std::string serial;
  int baud = 115200;
  int system_id = 0;
  std::string uri;

  int links() const { return !!connect + !!listen + !serial.empty(); }
};

struct MspSettings {
  std::string serial;
  int baud = 115200;
};

struct TelemetrySettings {
  std::string file;
  double offset_seconds = 0;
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

  bool has_lens() const { return hfov_degrees > 0 || !calibration.empty(); }
  bool has_aim() const { return gimbal || !std::isnan(pitch_degrees); }
};

/// Radio channels, from 1. A switch that is not used has 0.
struct SwitchSettings {
  int overlay = 0, record = 0, mark = 0;

  bool any() const { return overlay || record || mark; }
};

struct SightingSettings {
  std::string folder, classes;
  int max_megabytes = 500;

  bool is_on() const { return !folder.empty() || !classes.empty(); }
};

struct Settings {
  SourceSettings source;
  CameraSettings camera;
  InferenceSettings inference;
  Properties overlay_properties;  // of tpuoverlay
  bool status_line = true;
  EncoderSettings encoder;
  RtspSettings rtsp;
  WebSettings web;
  std::string publish_url;
  std::optional<Endpoint> udp;
  RecordSettings record;
  DisplaySettings display;
  MavlinkSettings mavlink;
  MspSettings msp;
  TelemetrySettings telemetry;
  ViewSettings view;
  SwitchSettings switches;
  SightingSettings sightings;
  // Flags alone set these three.
  std::string snapshot;
  bool once = false;
  std::string output;
  // --once learns these two from the file.
  std::optional<std::chrono::sys_time<std::chrono::microseconds>> filmed_at;  // its first frame
  bool is_still = false;  // it has too few frames for tracking to confirm anything
  /// Each key that was set, with its value as text: what a reload compares.
  std::map<std::string, std::string> given;

  /// On by default, unless the display is the only output that was asked for, or with --once.
  bool serves_rtsp() const;
  /// Whether anything would use it. Only then is a flight controller asked for it.
  bool wants_telemetry() const;
};

/// Gives an element's property the value that it has in `from`, or none.
void copy_property(const std::string& name, const InferenceSettings& from, InferenceSettings& to);

/// Checks the rules that span keys, the one for access among them. Throws Error.
void validate(const Settings& settings);

}  // namespace tpu::feed
