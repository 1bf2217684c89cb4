#include <algorithm>
#include <cmath>

#include "app/drone-feed/video/plans.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

constexpr const char* kH264 =
    "video/x-h264,profile=constrained-baseline,stream-format=byte-stream,alignment=au";
constexpr double kOneCoresPixels = 640 * 480 * 30;  // a second

double frame_rate(const GstVideoInfo& video) { return 1.0 * video.fps_n / video.fps_d; }

long keyframe_period(const EncoderSettings& encoder, const GstVideoInfo& video) {
  return std::max(1L, std::lround(encoder.keyframe_seconds * frame_rate(video)));
}

// With no level the Pi's encoder assumes level 1, and fails to start.
const char* h264_level(const GstVideoInfo& video) {
  constexpr int kLevel4Frame = 8192, kLevel4Second = 245760;  // the most macroblocks
  const int macroblocks = ((video.width + 15) / 16) * ((video.height + 15) / 16);
  return macroblocks <= kLevel4Frame && macroblocks * frame_rate(video) <= kLevel4Second ? "4"
                                                                                         : "4.2";
}

void add_software(Chain& chain, const EncoderSettings& encoder, const GstVideoInfo& video) {
  const GstVideoFormat format = GST_VIDEO_INFO_FORMAT(&video);
  const bool ready = format == GST_VIDEO_FORMAT_I420 || format == GST_VIDEO_FORMAT_NV12 ||
                     format == GST_VIDEO_FORMAT_YV12;
  const bool full_range = video.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  if (!ready || full_range) {
    chain.push_back({"videoconvert", {{"dither", "none"}}});
    chain.push_back(caps_filter(limited_range_i420(video)));
  }
  ElementPlan x264 = plan_bitrate(encoder, Recipe::kSoftware);
  x264.properties.insert({{"tune", "zerolatency"},
                          {"speed-preset", encoder.preset},
                          {"key-int-max", concat(keyframe_period(encoder, video))},
                          {"vbv-buf-capacity", "200"}});
  // One core has time for this much, and slices on several would cost four wake-ups a frame each.
  if (video.width * video.height * frame_rate(video) <= kOneCoresPixels &&
      g_get_num_processors() <= 2) {
    x264.properties["threads"] = "1";
  }
  chain.push_back(x264);
  chain.push_back(caps_filter(kH264));
}

void add_hardware(Chain& chain, const EncoderSettings& encoder, Recipe recipe,
                  const GstVideoInfo& video) {
  const GstVideoFormat format = GST_VIDEO_INFO_FORMAT(&video);
  // The hardware reads every format that we draw on but these.
  if (format == GST_VIDEO_FORMAT_Y42B || format == GST_VIDEO_FORMAT_Y444 ||
      format == GST_VIDEO_FORMAT_GRAY8) {
    chain.push_back({"videoconvert", {{"dither", "none"}}});
  }
  if (recipe == Recipe::kHardwareConvert) chain.push_back({"v4l2convert"});
  ElementPlan v4l2 = plan_bitrate(encoder, recipe);
  v4l2.properties["extra-controls"] +=
      concat(",repeat_sequence_header=1,h264_i_frame_period=", keyframe_period(encoder, video));
  if (recipe == Recipe::kHardwareImport) v4l2.properties["output-io-mode"] = "dmabuf-import";
  chain.push_back(v4l2);
  chain.push_back(caps_filter(concat(kH264, ",level=(string)", h264_level(video))));
  chain.push_back({"h264parse", {{"config-interval", "-1"}}});
}

}  // namespace

// Many receivers ignore the flag for full range, which MJPEG has. videoconvert changes the range
// only when the matrix changes too.
std::string limited_range_i420(const GstVideoInfo& video) {
  std::string caps = "video/x-raw,format=I420";
  if (video.colorimetry.range != GST_VIDEO_COLOR_RANGE_0_255) return caps;
  const bool is_709 = video.colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT709;
  return caps + (is_709 ? ",colorimetry=bt601" : ",colorimetry=bt709");
}

std::string_view to_string(Recipe recipe) {
  switch (recipe) {
    case Recipe::kHardwareImport:
      return "v4l2h264enc (hardware, importing DMA buffers)";
    case Recipe::kHardwareCopy:
      return "v4l2h264enc (hardware)";
    case Recipe::kHardwareConvert:
      return "v4l2h264enc (hardware, after v4l2convert)";
    default:
      return "x264 (software)";
  }
}

Recipe best_recipe(const EncoderSettings& encoder, bool has_hardware) {
  if (encoder.kind == "x264" || !has_hardware) return Recipe::kSoftware;
  return encoder.zero_copy ? Recipe::kHardwareImport : Recipe::kHardwareCopy;
}

const char* encoder_factory(Recipe recipe) {
  return recipe == Recipe::kSoftware ? "x264enc" : "v4l2h264enc";
}

ElementPlan plan_bitrate(const EncoderSettings& encoder, Recipe recipe) {
  const char* factory = encoder_factory(recipe);
  if (recipe == Recipe::kSoftware) return {factory, {{"bitrate", concat(encoder.bitrate_kbps)}}};
  return {factory,
          {{"extra-controls", concat("controls,video_bitrate=", encoder.bitrate_kbps * 1000)}}};
}

Chain plan_encoder(const VideoSettings& settings, Recipe recipe, const GstVideoInfo& video) {
  // An encoder that is slow to start must leave the camera some of its four buffers.
  Chain chain = {
      raw_inlet("encoder", recipe == Recipe::kHardwareImport ? 1 : settings.source.queue_frames)};
  if (video.width % 2 || video.height % 2) {
    // 4:2:0 H.264 has no odd sizes.
    chain.push_back(
        {"videocrop", {{"right", concat(video.width % 2)}, {"bottom", concat(video.height % 2)}}});
  }
  if (recipe == Recipe::kSoftware) {
    add_software(chain, settings.encoder, video);
  } else {
    add_hardware(chain, settings.encoder, recipe, video);
  }
  chain.push_back(tap());
  return chain;
}

}  // namespace tpu::feed
