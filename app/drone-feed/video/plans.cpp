#include "app/drone-feed/video/plans.h"

#include <algorithm>

#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

/// A model that the user names keeps the usual backend, which for a compiled one is the Coral.
void default_to_builtin(Properties& properties) {
  if (!properties["model"].empty() && properties["model"] != "builtin") return;
  properties["model"] = "builtin";
  // At the usual threshold, the captions of far gates pile up on the horizon.
  properties.insert({{"backend", "sim"}, {"threshold", "0.75"}});
}

std::string stand_in_format(const GstVideoInfo& video) {
  const int rate = video.fps_n / video.fps_d, bounded = std::clamp(rate, 5, 60);
  const Owned<char> colour(gst_video_colorimetry_to_string(&video.colorimetry));
  return concat("video/x-raw,format=", GST_VIDEO_INFO_NAME(&video), ",width=", video.width,
                ",height=", video.height, ",pixel-aspect-ratio=", video.par_n, '/', video.par_d,
                ",framerate=",
                rate == bounded ? concat(video.fps_n, '/', video.fps_d) : concat(bounded, "/1"),
                colour ? concat(",colorimetry=", colour.get()) : "");
}

}  // namespace

ElementPlan encoded_inlet(bool live) {
  return {"appsrc", {{"format", "time"}, {"is-live", live ? "true" : "false"}, {"max-bytes", "0"}}};
}

// The encoder repeats the headers at each keyframe. The payloader's config-interval would put them
// between the slices of a picture too, and ffmpeg then decodes it as two broken ones.
ElementPlan payloader() {
  return {"rtph264pay",
          {{"name", "pay0"}, {"pt", "96"}, {"mtu", "1400"}, {"aggregate-mode", "zero-latency"}}};
}

ElementPlan raw_inlet(int frames) {
  ElementPlan inlet = encoded_inlet(true);
  inlet.properties.insert({{"max-buffers", concat(frames)}, {"leaky-type", "downstream"}});
  return inlet;
}

ElementPlan tap() { return {"fakesink", {{"sync", "false"}, {"async", "false"}}}; }

Properties inference_properties(const Settings& settings) {
  Properties properties = settings.inference.properties;
  if (settings.source.kind() == SourceKind::kDemo) default_to_builtin(properties);
  return properties;
}

Chain plan_annotator(const Settings& settings) {
  const InferenceSettings& inference = settings.inference;
  Chain chain = {raw_inlet(settings.source.queue_frames),
                 {"tpuinfer", inference_properties(settings)}};
  chain.back().properties.insert(
      {{"mode", settings.once ? "blocking" : "live"}, {"overlay", "false"}, {"json", "false"}});
  // The tiles have a tracker of their own, even where there is no other.
  chain.back().properties.insert(inference.tracker_properties.begin(),
                                 inference.tracker_properties.end());
  if (inference.track) chain.push_back({"tputrack", inference.tracker_properties});
  chain.back().properties["json"] = "false";
  // The outputs read typed results, so no element needs to describe them for others.
  for (size_t i = 1; i < chain.size(); ++i) chain[i].properties["region-meta"] = "false";
  chain.push_back({"tpuoverlay", settings.overlay_properties});
  chain.push_back(tap());
  return chain;
}

Chain plan_bypass(const Settings& settings) {
  return {raw_inlet(settings.source.queue_frames), {"tpuoverlay"}, tap()};
}

std::string ribbon_format(int width, int height, int fps) {
  return concat("video/x-raw,format=NV12,width=", width, ",height=", height, ",framerate=", fps,
                "/1,interlace-mode=progressive,colorimetry=bt709");
}

Chain plan_no_signal(const CameraSettings& camera, const std::optional<GstVideoInfo>& last) {
  return {{"videotestsrc", {{"is-live", "true"}, {"pattern", "black"}}},
          caps_filter(last ? stand_in_format(*last)
                           : ribbon_format(camera.width, camera.height, camera.fps)),
          {"tpuoverlay", {{"notice", "NO SIGNAL"}}},
          tap()};
}

}  // namespace tpu::feed
