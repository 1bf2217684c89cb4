#include "app/drone-feed/video/video_file.h"

#include <gst/base/gsttypefindhelper.h>
#include <gst/pbutils/pbutils.h>

#include <filesystem>
#include <fstream>
#include <vector>

#include "plugins/vision/photo/exposure_time.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

using Streams = std::unique_ptr<GList, decltype(&gst_discoverer_stream_info_list_free)>;

Sound sound_of(GstDiscovererStreamInfo* stream) {
  const Owned<GstCaps> caps(gst_discoverer_stream_info_get_caps(stream));
  const Owned<GstCaps> aac(
      gst_caps_from_string("audio/mpeg,mpegversion={2,4},stream-format={raw,adts}"));
  return caps && gst_caps_can_intersect(caps.get(), aac.get()) ? Sound::kAac : Sound::kOther;
}

std::optional<UtcTime> tagged_time(const GstDiscovererInfo* info) {
  G_GNUC_BEGIN_IGNORE_DEPRECATIONS  // it alone has the container's tags and the streams'
      const GstTagList* tags = gst_discoverer_info_get_tags(info);
  G_GNUC_END_IGNORE_DEPRECATIONS
  g_autoptr(GstDateTime) tag = nullptr;
  if (!tags || !gst_tag_list_get_date_time(tags, GST_TAG_DATE_TIME, &tag) ||
      !gst_date_time_has_second(tag)) {
    return std::nullopt;
  }
  g_autoptr(GDateTime) time = gst_date_time_to_g_date_time(tag);
  if (!time) return std::nullopt;
  return UtcTime(std::chrono::seconds(g_date_time_to_unix(time)));
}

std::optional<UtcTime> time_of_filming(const std::string& path, const GstDiscovererInfo* info,
                                       Nanoseconds duration) {
  using namespace std::chrono;
  const auto written = file_clock::to_sys(std::filesystem::last_write_time(path));
  const std::optional<UtcTime> evidence[] = {vision::exposure_time(path), tagged_time(info),
                                             floor<microseconds>(written - duration)};
  for (const std::optional<UtcTime>& time : evidence) {
    if (time && is_real(*time)) return time;
  }
  return std::nullopt;
}

}  // namespace

VideoFile VideoFile::examine(const std::string& path) {
  VideoFile file{Owned<char>(gst_filename_to_uri(path.c_str(), nullptr)).get()};
  Owned<GError> error;
  const Owned<GstDiscoverer> discoverer(gst_discoverer_new(60 * GST_SECOND, Out(error)));
  if (!discoverer) fail(ErrorCode::kUnsupported, "cannot examine ", path, ": ", error->message);
  // An error does not matter while there is video: cameras add tracks that nothing can decode.
  const Owned<GstDiscovererInfo> info(
      gst_discoverer_discover_uri(discoverer.get(), file.uri.c_str(), Out(error)));
  const auto streams = [&](auto* list_of) {
    return Streams(info ? list_of(info.get()) : nullptr, gst_discoverer_stream_info_list_free);
  };
  const Streams sounds = streams(gst_discoverer_info_get_audio_streams);
  if (!streams(gst_discoverer_info_get_video_streams)) {
    if (sounds) fail(ErrorCode::kInvalidArgument, path, " has no video, only sound");
    if (std::filesystem::is_empty(path)) fail(ErrorCode::kInvalidArgument, path, " is empty");
    fail(ErrorCode::kInvalidArgument, path, " has no video that GStreamer can decode",
         error ? concat(": ", error->message) : "");
  }
  if (sounds) file.sound = sound_of(GST_DISCOVERER_STREAM_INFO(sounds->data));
  const GstClockTime duration = gst_discoverer_info_get_duration(info.get());
  if (GST_CLOCK_TIME_IS_VALID(duration)) file.duration = Nanoseconds(duration);
  file.filmed_at = time_of_filming(path, info.get(), file.duration);
  return file;
}

void recognise_without_ffmpeg(const std::string& path) {
  // What is read from a pipe would be lost.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return;
  std::vector<char> start(size_t{64} << 10);
  std::ifstream file(path, std::ios::binary);
  file.read(start.data(), static_cast<std::streamsize>(start.size()));
  if (file.gcount() == 0) return;

  GstRegistry* registry = gst_registry_get();
  GList* features = gst_registry_get_feature_list_by_plugin(registry, "libav");
  std::vector<GstPluginFeature*> finders;
  for (const GList* each = features; each; each = each->next) {
    if (GST_IS_TYPE_FIND_FACTORY(each->data)) finders.push_back(GST_PLUGIN_FEATURE(each->data));
  }
  for (GstPluginFeature* finder : finders) gst_registry_remove_feature(registry, finder);
  GstTypeFindProbability certainty = GST_TYPE_FIND_NONE;
  const Owned<GstCaps> kind(gst_type_find_helper_for_data(
      nullptr, reinterpret_cast<const guint8*>(start.data()), file.gcount(), &certainty));
  if (certainty < GST_TYPE_FIND_LIKELY) {
    for (GstPluginFeature* finder : finders) gst_registry_add_feature(registry, finder);
  }
  gst_plugin_feature_list_free(features);
}

}  // namespace tpu::feed
