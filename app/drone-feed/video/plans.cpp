#include "app/drone-feed/video/plans.h"

#include <algorithm>

#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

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

Chain plan_annotator(const VideoSettings& settings) {
  const InferenceSettings& inference = settings.inference;
  Chain chain = {raw_inlet("inference", settings.source.queue_frames),
                 {"tpuinfer", inference.properties}};
  chain.back().properties.insert(
      {{"mode", settings.mode == Mode::kSinglePass ? "blocking" : "live"},
       {"overlay", "false"},
       {"json", "false"}});
  // The tiles have a tracker of their own, even where there is no other.
  chain.back().properties.insert(inference.tracker_properties.begin(),
                                 inference.tracker_properties.end());
  if (inference.track) chain.push_back({"tputrack", inference.tracker_properties});
  chain.back().properties["json"] = "false";
  // The outputs read typed results, so no element needs to describe them for others.
  for (size_t i = 1; i < chain.size(); ++i) chain[i].properties["region-meta"] = "false";
  chain.push_back({"tpuoverlay", settings.overlay.properties});
  chain.push_back(tap());
  return chain;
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
