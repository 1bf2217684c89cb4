// Somewhere that pictures, results or status go. To add one, write its planner in a file of its
// own, and name that in outputs.cpp. base/supervisor.h says how it fails and is retried.
#pragma once

#include <future>

#include "app/drone-feed/base/pipeline.h"
#include "app/drone-feed/base/status.h"
#include "app/drone-feed/base/supervisor.h"
#include "app/drone-feed/config/settings.h"
#include "app/drone-feed/flight/telemetry/telemetry.h"
#include "app/drone-feed/search/logbook.h"

namespace tpu::feed {

/// These functions are called from other threads than the output's own, and must not wait.
class Output : public Part {
 public:
  /// Each picture with its results, before anything is drawn on it. Only a copy may be kept.
  virtual void take_clean_picture(const Frame& /*frame*/) {}
  /// Each finished picture, with the results that ride on it.
  virtual void take_picture(const Frame& /*frame*/) {}
  /// Each picture as H.264.
  virtual void take_encoded(const Frame& /*frame*/) {}
  /// With --once, the next picture waits until this is true. A live run never asks.
  virtual bool has_room() const { return true; }
  /// A line of text for the pilot.
  virtual void take_alert(const std::string& /*text*/) {}
  /// The pilot wants the present view kept. Gives its sighting's number if this output will keep
  /// it, in which case its describe() also sets `keeps_marks`.
  virtual int take_mark() { return 0; }
  virtual void describe(Status& /*status*/) const {}
  /// Tells the user where to find it, once pictures flow.
  virtual void announce() const {}
};

/// What can be switched in flight. The part that a switch concerns looks at it.
struct Controls {
  std::atomic<bool> boxes = true, recording = true;
};

struct SettingsChange {
  Properties values;  // of live keys
  std::optional<bool> record;
};

/// Applies a change as a reload would. The future gives Status::live_settings after that, or the
/// Error for which nothing was changed.
using SettingsChanger = std::function<std::future<Properties>(const SettingsChange&)>;

/// What an output may ask of the rest of the program, from any thread. status(), alert() and mark()
/// call every output, so none of Output's own functions may call them.
class OutputHost {
 public:
  virtual Status status() const = 0;
  virtual void request_keyframe() = 0;
  virtual Telemetry& telemetry() = 0;
  virtual Logbook& logbook() = 0;
  virtual Controls& controls() = 0;
  /// A recording starts at a keyframe.
  void set_recording(bool wanted) {
    if (!controls().recording.exchange(wanted) && wanted) request_keyframe();
  }
  virtual void alert(const std::string& text) = 0;
  /// Gives the mark's number, or 0 if no output keeps marks.
  virtual int mark() = 0;
  virtual const SettingsChanger& settings_changer() const = 0;

 protected:
  ~OutputHost() = default;
};

/// An output that the settings ask for. Planning it opens nothing.
struct OutputPlan {
  std::string name;   // in messages
  std::string alarm;  // on the status line, while it does not work
  bool needs_encoder = false;
  bool tries_at_end = false;  // once more, if it is failing when the program stops
  /// What --check prints. Each may be empty.
  std::string heading;
  Chain chain;
  std::string summary;
  /// If set, it throws Error for what would keep the output from opening, and changes nothing.
  std::function<void()> check;
  /// Called on the output's own thread, and again after each failure.
  std::function<std::unique_ptr<Output>(OutputHost&)> open;
};

/// Gives nothing if the settings leave its output out.
using OutputPlanner = std::optional<OutputPlan>(const Settings& settings);

}  // namespace tpu::feed
