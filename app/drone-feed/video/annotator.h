#pragma once

#include "app/drone-feed/base/pipeline.h"
#include "app/drone-feed/base/status.h"
#include "app/drone-feed/base/supervisor.h"
#include "app/drone-feed/config/settings.h"

namespace tpu::feed {

/// Inference, tracking and drawing. It outlives any source, so the model is loaded once.
class Annotator final : public Part {
 public:
  /// Throws Error if the model cannot run. Results ride with the frames that it gives.
  /// `on_clean` is lent each of them before it is drawn on, with sightings or --once.
  Annotator(const Settings& settings, FrameViewer on_clean, FrameHandler on_frame);

  void push(Frame frame) { pipeline_.push(std::move(frame)); }
  void finish() override { pipeline_.drain(); }
  GstElement* overlay() const { return pipeline_.find("tpuoverlay"); }
  /// On its own thread. Gives tpuinfer's property its value in `properties`, or else its default.
  void update(const std::string& name, const Properties& properties);
  /// The same for tpuoverlay.
  void restyle(const std::string& name, const Properties& properties);
  InferenceStats stats() const;
  /// Says what runs the model.
  void announce() const;

 private:
  void end_weak_tracks(const Properties& properties);

  Pipeline pipeline_;
  GstElement* infer_;
  Watch weak_pause_;
};

}  // namespace tpu::feed
