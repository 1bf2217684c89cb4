// All that is known of the running program at one moment. The status line, the counters and the
// outputs read this, and none of them asks another part.
#pragma once

#include <gst/video/video.h>

#include <optional>
#include <string>
#include <vector>

#include "app/drone-feed/base/chain.h"
#include "app/drone-feed/base/network.h"
#include "app/drone-feed/flight/telemetry/history.h"

namespace tpu::feed {

/// The part of tpuinfer's `stats` that drone-feed shows.
struct InferenceStats {
  std::string backend;  // empty while inference has not started
  std::string device_state;
  bool simulated = false;
  uint64_t inferences = 0, faults = 0, recoveries = 0;
  double frame_rate = 0, inference_rate = 0;
  double result_age_ms = -1;  // negative when there is no result
  std::optional<double> temperature;
  std::string problem;  // with the Coral
};

/// A part that does not work just now.
struct Fault {
  std::string alarm;  // for the status line; it may be empty
  std::string text;   // the cause, and the remedy
};

inline constexpr const char* kUndervoltageWarning =
    "the Pi's supply voltage is too low: check the regulator and wires";

struct Status {
  InferenceStats inference;
  bool undervoltage = false, has_signal = true;
  uint64_t captured = 0, no_signal = 0;  // frames
  int bitrate_kbps = 0;
  std::vector<Fault> faults;
  Properties live_settings;  // the value of each key that can change while running

  // From the outputs.
  std::optional<GstVideoInfo> video;  // of the last picture
  uint64_t delivered = 0;
  std::optional<Endpoint> rtsp;  // with the port that was picked
  size_t viewers = 0;
  std::string banner;  // an alert for the pilot, which is written on the picture
  bool recording = false, keeps_marks = false;
  size_t unsaved = 0;  // sightings that the disk should have by now, and lacks
  int run_number = 0;  // of the sightings' folder, once there is one
  Aircraft aircraft;
};

}  // namespace tpu::feed
