#include "app/drone-feed/config/keys.h"

#include <algorithm>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/video/sensor.h"
#include "plugins/settings/table.h"

namespace tpu::feed {
namespace {

using namespace setting;
using Text = const std::string&;

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(ErrorCode::kInvalidArgument, parts...);
}

void check_source(Text given) {
  if (given.empty()) refuse("it is empty: give camera, /dev/videoN, a file, a URL or demo");
}

void check_sensor_mode(Text given) {
  if (given != "full" && given != "auto" && !parse_sensor_mode(given)) {
    refuse("'", given, "' is not full, auto, or WIDTH:HEIGHT:BITS such as 1640:1232:10");
  }
}

void check_advertised(Text uri) {
  if (uri.find('@') != std::string::npos || redact(uri) != uri) {
    refuse("a URI with a user or password is never advertised, as MAVLink is not encrypted");
  }
  if ((!uri.starts_with("rtsp://") && !uri.starts_with("udp://")) || uri.size() >= 160) {
    refuse("it must start with rtsp:// or udp://, and be under 160 bytes");
  }
}

void check_published(Text url) {
  if (!g_regex_match_simple("^rtsps?://(.*@)?[^/@]+/.", url.c_str(), G_REGEX_RAW,
                            GRegexMatchFlags{})) {
    refuse("it must be an RTSP URL with a path, such as rtsp://192.168.1.10:8554/drone");
  }
}

Setting endpoint(const char* name, std::optional<Endpoint>& field, const char* help, Rule rule) {
  return {name, help, std::move(rule), "", [&](Text given) { field = Endpoint::parse(given); }};
}

Setting local_address(const char* name, std::optional<Endpoint>& field, const char* help) {
  const auto check = [](Text given) {
    if (Endpoint::parse(given).address()) return;
    refuse("'", given, "' needs a numeric address, such as 127.0.0.1, or 0.0.0.0 for all");
  };
  return endpoint(name, field, help, {ValueKind::kText, "ADDRESS:PORT", check});
}

Setting or_off(Setting address, std::optional<Endpoint>& field) {
  address.rule.accepts += " or `off`";
  address.rule.check = [check = address.rule.check](Text given) {
    if (given != "off") check(given);
  };
  address.store = [&field, store = address.store](Text given) {
    given == "off" ? field.reset() : store(given);
  };
  return address;
}

Setting destination(const char* name, std::optional<Endpoint>& field, const char* help) {
  const auto check = [](Text given) {
    if (Endpoint::parse(given).port == 0) refuse("nothing can be sent to port 0");
  };
  return endpoint(name, field, help, {ValueKind::kText, "HOST:PORT", check});
}

Setting baud(int& field) {
  return one_of("baud", field,
                {9600, 19200, 38400, 57600, 115200, 230400, 460800, 500000, 921600, 1500000},
                "The serial port's speed");
}

SettingList source_keys(SourceSettings& source) {
  return {
      text("location", source.location,
           "Where the frames come from. A file loops at its own rate, and `demo` is a rendered "
           "flight",
           {ValueKind::kText, "`camera`, /dev/videoN, a URL, a path or `demo`", check_source}),
      on_or_off("wait", source.wait,
                "Run unattended: whatever is missing or fails, keep a picture with the fault "
                "written on it, and keep trying, in place of exiting. A URL is always waited for"),
      real("timeout_seconds", source.timeout_seconds, {0.5, 600},
           "A camera or URL that is silent for this long is reopened"),
      whole("queue_frames", source.queue_frames, {1, 1000},
            "Raw frames that may wait for inference, and again for the encoder. The oldest is "
            "dropped"),
  };
}

SettingList camera_keys(CameraSettings& camera) {
  return {
      one_of("driver", camera.driver, {"auto", "libcamera", "v4l2"},
             "`auto` takes a ribbon camera if there is one, else the first USB camera"),
      text("name", camera.name, "Which libcamera camera, if there are several"),
      whole("width", camera.width, {16, 4096}, "In pixels. A USB camera uses its nearest mode"),
      whole("height", camera.height, {16, 4096}, "In pixels"),
      whole("fps", camera.fps, {1, 240}, "Frames a second"),
      one_of(
          "format", camera.format, {"auto", "raw", "mjpeg"},
          "For USB cameras. `auto` takes raw frames unless only MJPEG reaches the size and rate"),
      one_of("rotation", camera.rotation, {0, 90, 180, 270},
             "Degrees clockwise. It costs a copy of each frame"),
      whole("shutter_us", camera.shutter_us, {0, 500000},
            "The exposure in microseconds; 0 is automatic"),
      one_of("focus", camera.focus, {"default", "continuous", "manual"}, "How the lens is focused"),
      real("lens_position", camera.lens_position, {0, 1023},
           "For manual focus: dioptres on a ribbon camera, where 0 is infinity, and the camera's "
           "own units on USB"),
      text("sensor_mode", camera.sensor_mode,
           "`full` keeps the whole field of view of a Pi camera. `auto` leaves it to libcamera, "
           "which crops but may be faster",
           {ValueKind::kText, "`full`, `auto` or WIDTH:HEIGHT:BITS", check_sensor_mode}),
  };
}

SettingList inference_keys(InferenceSettings& inference) {
  return {
      on_or_off("track", inference.track,
                "Give objects identities, and move their boxes to the frame on screen"),
      path("results", inference.results,
           "A file of JSON Lines. It is replaced, but a run that is unattended or a service sets "
           "the old one aside"),
      whole("results_megabytes", inference.results_megabytes, {1, 999999},
            "The cap on that file and those that were set aside, at which the oldest are deleted"),
  };
}

SettingList overlay_keys(Settings& settings) {
  return {live(on_or_off("status_line", settings.status_line,
                         "Draw the device's state, the rates, the result's age and any alarm"))};
}

SettingList encoder_keys(EncoderSettings& encoder) {
  return {
      one_of("kind", encoder.kind, {"auto", "v4l2", "x264"},
             "`auto` takes the hardware encoder where there is one"),
      live(whole("bitrate_kbps", encoder.bitrate_kbps, {25, 25000}, "Kilobits a second")),
      real("keyframe_seconds", encoder.keyframe_seconds, {0.1, 10},
           "The time between keyframes. One is also requested for each new viewer"),
      one_of("preset", encoder.preset, {"ultrafast", "superfast", "veryfast", "faster"},
             "For x264"),
      on_or_off("zero_copy", encoder.zero_copy,
                "Let the hardware read the camera's buffers. While that fails, a copy is used"),
  };
}

SettingList rtsp_keys(RtspSettings& rtsp) {
  return {
      {.name = "enabled",
       .help = "Unset, RTSP is served unless the display is the only output named",
       .rule = {ValueKind::kSwitch, "`true` or `false`"},
       .store = [&rtsp](Text given) { rtsp.enabled = given == "true"; }},
      local_address(
          "listen", rtsp.listen,
          "Where to serve /feed; unset, `127.0.0.1:8554`. The address need not be up yet"),
      text("user", rtsp.user, "The name that viewers must give"),
      text("password", rtsp.password, "Their password, for digest authentication"),
      on_or_off("allow_anonymous", rtsp.allow_anonymous, "Serve beyond loopback with no password"),
      whole("max_viewers", rtsp.max_viewers, {1, 256}, "The most viewers at once"),
  };
}

SettingList web_keys(WebSettings& web) {
  return {
      or_off(local_address("listen", web.listen,
                           "Where to serve the page for a phone. The address need not be up yet"),
             web.listen),
      text("user", web.user, "The name that the browser asks for"),
      text("password", web.password, "Its password, for digest authentication"),
      on_or_off("allow_anonymous", web.allow_anonymous, "Serve beyond loopback with no password"),
      list("hosts", web.hosts,
           "Other names or addresses by which the page is reached, as through a proxy"),
      whole("max_viewers", web.max_viewers, {1, 64}, "The most browsers that get video at once"),
  };
}

SettingList publish_keys(Settings& settings) {
  return {text("url", settings.publish_url, "Send the stream to this media server over RTSP",
               {ValueKind::kText, "an `rtsp://` or `rtsps://` URL", check_published})};
}

SettingList udp_keys(Settings& settings) {
  return {destination("destination", settings.udp,
                      "Send RTP here, with payload type 96, for QGroundControl or wfb-ng")};
}

SettingList record_keys(RecordSettings& record) {
  return {
      path("folder", record.folder, "Record here"),
      real("segment_seconds", record.segment_seconds, {1, 86400}, "The length of a segment"),
      whole("max_megabytes", record.max_megabytes, {1, 999999},
            "The cap on the folder's recordings, at which the oldest are deleted"),
  };
}

SettingList display_keys(DisplaySettings& display) {
  return {
      on_or_off("enabled", display.enabled, "Show the picture"),
      text("sink", display.sink,
           "A GStreamer video sink. `auto` is a window on a desktop, and otherwise `kmssink`, for "
           "HDMI or composite out"),
  };
}

SettingList mavlink_keys(MavlinkSettings& mavlink) {
  return {
      destination("connect", mavlink.connect, "A peer to send to over UDP, such as a router"),
      local_address("listen", mavlink.listen,
                    "Where to listen for UDP. The last four peers that were heard are answered"),
      path("serial", mavlink.serial, "A serial port"),
      baud(mavlink.baud),
      whole("system_id", mavlink.system_id, {0, 255},
            "0 takes the id of the first autopilot heard, and is 1 until then"),
      text("uri", mavlink.uri, "What to advertise, when the ground sees another address",
           {ValueKind::kText, "an `rtsp://` or `udp://` URI", check_advertised}),
  };
}

SettingList msp_keys(MspSettings& msp) {
  return {path("serial", msp.serial, "A serial port on which Betaflight or INAV speaks MSP"),
          baud(msp.baud)};
}

SettingList telemetry_keys(TelemetrySettings& telemetry) {
  return {
      path("file", telemetry.file, "A MAVLink .tlog to replay, in place of a flight controller"),
      real("offset_seconds", telemetry.offset_seconds, {-86400, 86400},
           "How long after the log's first packet the video's first frame was taken"),
  };
}

SettingList view_keys(ViewSettings& view) {
  Setting field_of_view = real("hfov_degrees", view.hfov_degrees, {1, 170},
                               "The angle across the picture, for a lens with little distortion");
  field_of_view.unset.clear();
  Setting pitch = real("pitch_degrees", view.pitch_degrees, {-180, 180},
                       "How far the camera is tilted up from the nose; -90 looks straight down. "
                       "Without it or a gimbal, nothing has a position");
  pitch.unset.clear();
  return {
      field_of_view,
      path("calibration", view.calibration,
           "In its place, an OpenCV calibration in YAML, JSON or XML, which may be of a fisheye"),
      pitch,
      real("yaw_degrees", view.yaw_degrees, {-360, 360}, "How far it is turned to the right"),
      real("roll_degrees", view.roll_degrees, {-180, 180}, "How far its right side is lowered"),
      on_or_off("gimbal", view.gimbal,
                "Follow the angles that a gimbal reports. The three above are then against it"),
      whole("gimbal_id", view.gimbal_id, {0, 255},
            "Which gimbal, by its device or component id; 0 takes the lowest"),
      one_of(
          "gimbal_frame", view.gimbal_frame, {"earth", "body"},
          "What its roll and pitch count from; unset, `earth` unless its reports show otherwise"),
      real("latency_ms", view.latency_ms, {-5000, 5000},
           "How much longer a picture takes to arrive than the telemetry of the same moment"),
      real("heading_error_degrees", view.heading_error_degrees, {0, 45},
           "The heading's usual error, as one standard deviation, for each position's radius"),
      real("height_error_metres", view.height_error_metres, {0, 500},
           "The same for the height, with the ground's rise and fall from the take-off point"),
  };
}

SettingList switch_keys(SwitchSettings& switches) {
  return {
      whole("overlay", switches.overlay, {0, 18},
            "The radio channel that shows the boxes when high, and hides them when low; 0 is none"),
      whole("record", switches.record, {0, 18}, "The channel that records while it is high"),
      whole("mark", switches.mark, {0, 18},
            "The channel that keeps the present view as a sighting, each time that it goes high"),
  };
}

SettingList sighting_keys(SightingSettings& sightings) {
  return {
      path("folder", sightings.folder,
           "Keep each run's sightings, map files and report in a numbered folder here"),
      list("classes", sightings.classes,
           "Which classes become sightings; unset, all that are detected. With no folder, there "
           "are only alerts"),
      whole("max_megabytes", sightings.max_megabytes, {1, 999999},
            "The cap on the folder's runs, at which the oldest are deleted"),
  };
}

/// Keys that store in `settings`.
std::vector<Key> keys_of(Settings& settings) {
  std::vector<Key> keys;
  // With `properties`, the settings are an element's, and are kept as text to be passed on to it.
  const auto add = [&](Text section, const SettingList& leaves, Properties* properties = nullptr) {
    for (const Setting& leaf : leaves) {
      Key& key = keys.emplace_back(Key{leaf, properties ? leaf.name : ""});
      key.name = section + '.' + leaf.name;
      std::ranges::replace(key.name, '-', '_');
      if (properties)
        key.store = [=, name = leaf.name](Text given) { (*properties)[name] = given; };
    }
  };
  InferenceOptions inference;
  vision::TrackerOptions tracker;
  vision::OverlayOptions drawing;
  add("source", source_keys(settings.source));
  add("camera", camera_keys(settings.camera));
  add("inference", inference_settings(inference), &settings.inference.properties);
  add("inference", inference_keys(settings.inference));
  add("inference", tracker_settings(tracker), &settings.inference.tracker_properties);
  add("overlay", overlay_settings(drawing), &settings.overlay_properties);
  add("overlay", overlay_keys(settings));
  add("encoder", encoder_keys(settings.encoder));
  add("rtsp", rtsp_keys(settings.rtsp));
  add("web", web_keys(settings.web));
  add("publish", publish_keys(settings));
  add("udp", udp_keys(settings));
  add("record", record_keys(settings.record));
  add("display", display_keys(settings.display));
  add("mavlink", mavlink_keys(settings.mavlink));
  add("msp", msp_keys(settings.msp));
  add("telemetry", telemetry_keys(settings.telemetry));
  add("view", view_keys(settings.view));
  add("switches", switch_keys(settings.switches));
  add("sightings", sighting_keys(settings.sightings));
  return keys;
}

}  // namespace

const std::vector<Key>& all_keys() {
  static Settings defaults;
  static const std::vector<Key> keys = keys_of(defaults);
  return keys;
}

const Key* find_key(Text name) {
  const auto found = std::ranges::find(all_keys(), name, &Key::name);
  return found == all_keys().end() ? nullptr : &*found;
}

void set_key(Settings& settings, Text name, Text value) {
  const std::vector<Key> keys = keys_of(settings);
  const auto key = std::ranges::find(keys, name, &Key::name);
  if (key == keys.end()) refuse("there is no key ", name);
  key->rule.check(value);
  key->store(value);
  settings.given[name] = value;
}

}  // namespace tpu::feed
