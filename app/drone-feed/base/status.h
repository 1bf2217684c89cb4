// What the parts know of each other. None of them asks another directly.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/drone-feed/base/chain.h"
#include "app/drone-feed/base/loop.h"
#include "app/drone-feed/base/network.h"
#include "app/drone-feed/base/utc.h"

namespace tpu::feed {

/// The part of tpuinfer's `stats` that drone-feed shows.
struct InferenceStats {
  std::string backend;  // empty while inference has not started
  std::string device_state;
  bool simulated = false;
  uint64_t inferences = 0, faults = 0, recoveries = 0;
  double frame_rate = 0, inference_rate = 0;
  int tiles = 0, searched_width = 0;
  std::string classes;        // that are kept; empty for all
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

/// Where the pictures come from.
struct SourceFacts {
  std::string name;  // in words
  bool is_demo = false;
  int width = 0, height = 0, fps = 0;  // that a camera is asked for
};

/// What follows from the settings alone.
struct Facts {
  SourceFacts footage;
  // A single pass learns these two from its file.
  std::optional<UtcTime> filmed_at;
  std::function<bool()> is_still;  // it has too few frames for tracking to confirm anything
  Properties defaults;             // of keys whose default is not the usual one
  bool tracks = false, shows_status = false, finds_sightings = false;
  bool has_screen = false, can_record = false, needs_encoder = false;
  bool needs_telemetry = false;  // only then is a flight controller asked for it
  bool is_review = false;        // there are no pictures, only the runs in a folder
  bool rtsp_has_password = false;
  uint16_t udp_port = 0;
  int bitrate_kbps = 0;
};

/// The running program at one moment.
struct Status {
  InferenceStats inference;
  bool undervoltage = false, has_signal = false;
  bool is_stuck =
      false;  // a camera that is still there has stopped, which a new process might cure
  std::vector<Fault> faults;
  std::string_view encoder;      // a literal, if one works
  std::optional<Endpoint> rtsp;  // with the port that was picked
  size_t viewers = 0;
  std::string banner;  // an alert for the pilot, which is written on the picture
  bool recording = false, keeps_marks = false;
  size_t unsaved = 0;  // sightings that the disk should have by now, and lacks
  Facts facts;
};

/// Any thread may call it, but for a Part's describe() and announce().
using StatusReader = std::function<Status()>;

/// Short and in capitals, for analogue video: "TPU READY  30 FPS  28 INF/S  45 MS".
std::string status_line(const Status& status);

}  // namespace tpu::feed
