// From settings to chains of elements. Nothing here opens or starts anything.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "app/drone-feed/video/machine.h"
#include "app/drone-feed/video/scan.h"
#include "app/drone-feed/video/video_settings.h"

namespace tpu::feed {

struct SourcePlan {
  Chain chain;
  std::string name;  // for messages
  /// Why it cannot start now, with the remedy. Empty if nothing is known against it.
  std::string obstacle;
  bool asks_for_scan = false;  // of a ribbon camera, which may refuse
};

/// What a network stream carries, for the kinds that GStreamer does not find by itself in time.
enum class Payload { kUnknown, kMjpeg, kRtpH264 };

SourcePlan plan_source(const VideoSettings& settings, const Machine& machine,
                       Payload payload = Payload::kUnknown, ScanFormat scan = ScanFormat::kRgb);
/// For a file or a URL, with no scan.
SourcePlan plan_stream(const SourceSettings& source, Payload payload);
/// Ends a source's chain. `direction` is one of videoflip's, or empty.
void finish_source(Chain& chain, const std::string& direction);
/// The URL with its spaces, and the special characters of its user and password, escaped.
std::string escape_url(std::string_view url);
Chain plan_annotator(const VideoSettings& settings);
/// What the ribbon camera is asked for. The Pi's encoder takes it with no converter.
std::string ribbon_format(int width, int height, int fps);
/// In the format of the last picture, or else the ribbon camera's, so that nothing after it has to
/// start again.
Chain plan_no_signal(const CameraSettings& camera, const std::optional<GstVideoInfo>& last);

/// Ways to encode, the cheapest first. One that fails gives way to the next.
enum class Recipe { kHardwareImport, kHardwareCopy, kHardwareConvert, kSoftware };

std::string_view to_string(Recipe recipe);
Recipe best_recipe(const EncoderSettings& encoder, bool has_hardware);
Chain plan_encoder(const VideoSettings& settings, Recipe recipe, const GstVideoInfo& video);
/// The caps to convert such video to, for x264.
std::string limited_range_i420(const GstVideoInfo& video);
const char* encoder_factory(Recipe recipe);
/// The properties that a running encoder takes for a new bitrate.
ElementPlan plan_bitrate(const EncoderSettings& encoder, Recipe recipe);

}  // namespace tpu::feed
