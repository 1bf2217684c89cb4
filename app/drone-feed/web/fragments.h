// H.264 as fragmented MP4, which is what a browser's Media Source takes. GStreamer's mp4mux holds
// each picture back until two more have come; here a picture leaves as soon as it is encoded.
#pragma once

#include <gst/video/video.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace tpu::feed {

/// Every encoder is held to constrained baseline.
inline constexpr const char* kVideoType = "video/mp4; codecs=\"avc1.42E028\"";

/// What must come before a keyframe, which is in Annex B. Empty if that has no parameter sets.
std::string mp4_header(std::string_view keyframe, const GstVideoInfo& shape);

/// One picture, in Annex B, that is shown from `start` until `end`.
std::string mp4_fragment(std::string_view picture, bool is_keyframe, uint32_t number,
                         std::chrono::nanoseconds start, std::chrono::nanoseconds end);

}  // namespace tpu::feed
