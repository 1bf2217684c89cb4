#pragma once

#include <optional>

#include "app/drone-feed/base/pipeline.h"
#include "app/drone-feed/config/settings.h"

namespace tpu::feed {

/// The part of tpuinfer's `stats` that drone-feed shows.
struct InferenceStats {
  std::string backend, device_state;
  bool simulated = false;
  uint64_t inferences = 0, faults = 0, recoveries = 0;
  double frame_rate = 0, inference_rate = 0;
  double result_age_ms = -1;  // negative when there is no result
  std::optional<double> temperature;
};

/// Inference, tracking and drawing. It outlives any source, so the model is loaded once.
class Annotator {
 public:
  using ResultHandler = std::function<void(std::string_view json)>;

  /// Throws Error if the model cannot run. `on_result` is called on the loop's thread.
  Annotator(const Settings& settings, FrameHandler on_frame, ResultHandler on_result);

  void push(Frame frame) { pipeline_.push(std::move(frame)); }
  /// Lets the queued frames through.
  void finish() { pipeline_.drain(); }
  void set_status(const std::string& text);
  /// Gives tpuinfer's property its value in `properties`, or else its default.
  void update(const std::string& name, const Properties& properties);
  InferenceStats stats() const;

 private:
  void on_message(GstMessage* message) const;
  void end_weak_tracks();

  ResultHandler on_result_;
  Pipeline pipeline_;
  GstElement* infer_;
  GstElement* reporter_;  // the tracker, if there is one
  Watch weak_pause_;
};

}  // namespace tpu::feed
