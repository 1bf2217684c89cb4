// From settings to chains of elements. Nothing here opens or starts anything.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "app/drone-feed/config/settings.h"
#include "app/drone-feed/plan/machine.h"

namespace tpu::feed {

struct SourcePlan {
  Chain chain;
  std::string name;  // for messages
  /// Why it cannot start now, with the remedy. Empty if nothing is known against it.
  std::string obstacle;
};

SourcePlan plan_source(const Settings& settings, const Machine& machine);
/// The user's properties for tpuinfer, with the demo's defaults where that is the source.
Properties inference_properties(const Settings& settings);
Chain plan_annotator(const Settings& settings);
Chain plan_no_signal(int width, int height, int fps);

/// Ways to encode, the cheapest first. One that fails gives way to the next.
enum class Recipe { kHardwareImport, kHardwareCopy, kHardwareConvert, kSoftware };

std::string_view to_string(Recipe recipe);
Recipe best_recipe(const EncoderSettings& encoder, bool has_hardware);
Chain plan_encoder(const Settings& settings, Recipe recipe, const GstVideoInfo& video);
/// The properties that a running encoder takes for a new bitrate.
ElementPlan plan_bitrate(const EncoderSettings& encoder, Recipe recipe);

Chain plan_rtsp_viewer();
Chain plan_udp(const Endpoint& destination);
Chain plan_recorder();
Chain plan_display(const DisplaySettings& display, const Machine& machine);

/// A queue for raw frames, which drops the oldest when it is full.
ElementPlan raw_inlet(int frames);
/// Ends a chain whose buffers go to Pipeline::Handlers::on_frame.
ElementPlan tap();

}  // namespace tpu::feed
