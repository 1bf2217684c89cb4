// What the configuration file and the flags decide. docs/drone-feed.md explains each key.
#pragma once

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

struct Settings {
  SourceSettings source;
  CameraSettings camera;
  InferenceSettings inference;
  bool status_line = true;
  EncoderSettings encoder;
  RtspSettings rtsp;
  std::optional<Endpoint> udp;
  RecordSettings record;
  DisplaySettings display;
  MavlinkSettings mavlink;
  /// Each key that was set, with its value as text: what a reload compares.
  std::map<std::string, std::string> given;

  /// On by default, unless the display is the only output that was asked for.
  bool serves_rtsp() const;
  bool encodes() const { return serves_rtsp() || udp || !record.folder.empty(); }
};

/// Checks the rules that span keys, the one for access among them. Throws Error.
void validate(const Settings& settings);

}  // namespace tpu::feed
