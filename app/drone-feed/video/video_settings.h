#pragma once

#include "app/drone-feed/base/settings.h"

namespace tpu::feed {

enum class SourceKind { kCamera, kFile, kUrl, kDemo };

struct SourceSettings {
  std::string location = "camera";
  bool wait = false;
  double timeout_seconds = 2;
  int queue_frames = 2;

  Keys keys();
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
  std::string scan = "off";

  Keys keys();
};

struct InferenceSettings {
  Properties properties, tracker_properties;  // of tpuinfer and of tputrack
  bool track = true;

  Keys keys();
};

struct OverlaySettings {
  Properties properties;  // of tpuoverlay
  bool status_line = true;

  Keys keys();
};

struct EncoderSettings {
  std::string kind = "auto";
  int bitrate_kbps = 2500;
  double keyframe_seconds = 1;
  std::string preset = "superfast";
  bool zero_copy = true;

  Keys keys();
};

struct VideoSettings {
  SourceSettings source;
  CameraSettings camera;
  InferenceSettings inference;
  OverlaySettings overlay;
  EncoderSettings encoder;
  Mode mode = Mode::kAttended;

  /// With the demo's defaults, where that is the source.
  static VideoSettings of(const Settings& settings);
};

}  // namespace tpu::feed
