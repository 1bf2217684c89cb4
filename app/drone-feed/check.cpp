#include "app/drone-feed/check.h"

#include <set>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/outputs/rtsp_server.h"
#include "app/drone-feed/plan/plans.h"

namespace tpu::feed {
namespace {

/// The real format is known only once frames come; this is what the camera is asked for.
Chain expected_encoder(const Settings& settings, const Machine& machine, bool ribbon) {
  GstVideoInfo video;
  gst_video_info_set_format(&video, GST_VIDEO_FORMAT_NV12, settings.camera.width,
                            settings.camera.height);
  video.fps_n = settings.camera.fps;
  const bool hardware = settings.encoder.kind == "v4l2" || machine.has_element("v4l2h264enc");
  const Recipe best = best_recipe(settings.encoder, hardware);
  return plan_encoder(settings, ribbon ? best : std::max(best, Recipe::kHardwareCopy), video);
}

void print_services(const Settings& settings) {
  if (settings.serves_rtsp()) {
    say("Serves ", stream_url(settings.rtsp.endpoint()),
        settings.rtsp.user.empty() ? " with no password" : " with a password");
  }
  if (const RecordSettings& record = settings.record; !record.folder.empty()) {
    say("Records to ", record.folder, " in segments of ", record.segment_seconds,
        " s, keeping at most ", record.max_megabytes, " MB");
  }
  const MavlinkSettings& link = settings.mavlink;
  if (link.connect) say("MAVLink sends to ", link.connect->text());
  if (link.listen) say("MAVLink listens on ", link.listen->text());
  if (!link.serial.empty()) say("MAVLink uses ", link.serial, " at ", link.baud, " baud");
}

}  // namespace

void print_check(const Settings& settings) {
  const Machine machine = Machine::probe();
  std::set<std::string> missing;
  const auto show = [&](const char* heading, const Chain& chain) {
    say(heading, describe(chain));
    for (const ElementPlan& element : chain) {
      if (!machine.has_element(element.factory)) missing.insert(element.factory);
    }
  };
  const SourcePlan source = plan_source(settings, machine);
  show("source:    ", source.chain);
  show("inference: ", plan_annotator(settings));
  if (settings.display.enabled) show("display:   ", plan_display(settings.display, machine));
  if (settings.encodes()) {
    const bool ribbon = source.chain.front().factory == "libcamerasrc";
    show("encoder:   ", expected_encoder(settings, machine, ribbon));
  }
  if (settings.serves_rtsp()) show("viewer:    ", plan_rtsp_viewer());
  if (settings.udp) show("udp:       ", plan_udp(*settings.udp));
  if (!settings.record.folder.empty()) show("recorder:  ", plan_recorder());
  print_services(settings);
  if (!source.obstacle.empty()) say("Note: ", source.obstacle);
  for (const std::string& factory : missing) say("Note: this machine has no ", factory);
  say("The settings are valid.");
}

}  // namespace tpu::feed
