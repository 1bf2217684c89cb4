// From settings to chains of elements. Nothing here opens or starts anything.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "app/drone-feed/config/settings.h"
#include "app/drone-feed/video/machine.h"

namespace tpu::feed {

struct SourcePlan {
  Chain chain;
  std::string name;  // for messages
  /// Why it cannot start now, with the remedy. Empty if nothing is known against it.
  std::string obstacle;
};

/// What a network stream carries, for the kinds that GStreamer does not find by itself in time.
enum class Payload { kUnknown, kMjpeg, kRtpH264 };

SourcePlan plan_source(const Settings& settings, const Machine& machine);
/// For a file or a URL.
SourcePlan plan_stream(const SourceSettings& source, Payload payload);
/// Ends a source's chain. `direction` is one of videoflip's, or empty.
void finish_source(Chain& chain, const std::string& direction);
/// The URL with its spaces, and the special characters of its user and password, escaped.
std::string escape_url(std::string_view url);
/// The user's properties for tpuinfer, with the demo's defaults where that is the source.
Properties inference_properties(const Settings& settings);
Chain plan_annotator(const Settings& settings);
/// Passes frames on with the status, and no inference.
Chain plan_bypass(const Settings& settings);
/// What the ribbon camera is asked for. The Pi's encoder takes it with no converter.
std::string ribbon_format(int width, int height, int fps);
/// In the format of the last picture, or else the ribbon camera's, so that nothing after it has to
/// start again.
Chain plan_no_signal(const CameraSettings& camera, const std::optional<GstVideoInfo>& last);

/// Ways to encode, the cheapest first. One that fails gives way to the next.
enum class Recipe { kHardwareImport, kHardwareCopy, kHardwareConvert, kSoftware };

std::string_view to_string(Recipe recipe);
Recipe best_recipe(const EncoderSettings& encoder, bool has_hardware);
Chain plan_encoder(const Settings& settings, Recipe recipe, const GstVideoInfo& video);
/// The caps to convert such video to, for x264.
std::string limited_range_i420(const GstVideoInfo& video);
const char* encoder_factory(Recipe recipe);
/// The properties that a running encoder takes for a new bitrate.
ElementPlan plan_bitrate(const EncoderSettings& encoder, Recipe recipe);

/// A queue for H.264. It never drops: EncodedInlet bounds it, by whole groups of pictures.
ElementPlan encoded_inlet(bool live);
ElementPlan payloader();
/// A queue for raw frames, which drops the oldest when it is full.
ElementPlan raw_inlet(int frames);
/// Ends a chain whose buffers go to Pipeline::Handlers::on_frame.
ElementPlan tap();

}  // namespace tpu::feed
