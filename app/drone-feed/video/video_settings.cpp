#include "app/drone-feed/video/video_settings.h"

#include "app/drone-feed/video/scan.h"
#include "app/drone-feed/video/sensor.h"
#include "plugins/settings/table.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;
using namespace setting;

void check_source(const std::string& given) {
  if (given.empty()) refuse("it is empty: give camera, /dev/videoN, a file, a URL or demo");
}

std::string anchor_source(const std::string& given, const fs::path& folder) {
  if (SourceSettings{given}.kind() != SourceKind::kFile) return given;
  const fs::path beside = folder / given;
  // A mistyped "camera" would otherwise be waited for, as a file, for the whole flight.
  const bool is_word = given.find('/') == given.npos && beside.extension().string().size() < 2;
  if (!is_word || fs::exists(beside)) return beside;
  refuse("there is no file '", given, "'; did you mean '",
         close_match(given, {"camera", "demo"}).value_or("camera"), "'?");
}

std::string anchor_model(const std::string& given, const fs::path& folder) {
  return given.ends_with(".tflite") && fs::exists(folder / given) ? (folder / given).string()
                                                                  : given;
}

void check_sensor_mode(const std::string& given) {
  if (given != "full" && given != "auto" && !parse_sensor_mode(given)) {
    refuse("'", given, "' is not full, auto, or WIDTH:HEIGHT:BITS such as 1640:1232:10");
  }
}

void check_scan(const std::string& given) {
  if (given != "off" && given != "auto" && !parse_scan_size(given)) {
    refuse("'", given,
           "' is not off, auto, or WIDTHxHEIGHT such as 1640x1232, in even numbers from ", "16 to ",
           kLargestScanSide);
  }
}

/// An element's settings are kept as text, to be passed on to it.
SettingList passed_on(SettingList leaves, Properties& properties) {
  for (Setting& leaf : leaves) {
    leaf.store = [&properties, name = leaf.name](const std::string& given) {
      properties[name] = given;
    };
  }
  return leaves;
}

}  // namespace

Keys SourceSettings::keys() {
  Keys keys = section(
      "source",
      {text("location", location,
            "Where the frames come from. A file loops at its own rate, and `demo` is a rendered "
            "flight",
            {ValueKind::kText, "`camera`, /dev/videoN, a URL, a path or `demo`", check_source}),
       on_or_off("wait", wait,
                 "Run unattended: whatever is missing or fails, keep a picture with the fault "
                 "written on it, and keep trying, in place of exiting. A URL is always waited for"),
       real("timeout_seconds", timeout_seconds, {0.5, 600},
            "A camera or URL that is silent for this long is reopened"),
       whole("queue_frames", queue_frames, {1, 1000},
             "Raw frames that may wait for inference, and again for the encoder. The oldest is "
             "dropped")},
      {{"--source", "location", "SOURCE",
        "camera, /dev/videoN, a URL, a file, which loops, or demo, a rendered flight"}});
  find_key(keys, "source.location")->anchor = anchor_source;
  return keys;
}

SourceKind SourceSettings::kind() const {
  if (location == "demo") return SourceKind::kDemo;
  if (location == "camera" || location.starts_with("/dev/video") ||
      location.starts_with("/dev/v4l/")) {
    return SourceKind::kCamera;
  }
  const bool url = location.find("://") != std::string::npos && gst_uri_is_valid(location.c_str());
  return url ? SourceKind::kUrl : SourceKind::kFile;
}

bool SourceSettings::is_session_description() const {
  return kind() == SourceKind::kFile && (location.ends_with(".sdp") || location.ends_with(".SDP"));
}

Keys CameraSettings::keys() {
  const SettingList leaves = {
      one_of("driver", driver, {"auto", "libcamera", "v4l2"},
             "`auto` takes a ribbon camera if there is one, else the first USB camera"),
      text("name", name, "Which libcamera camera, if there are several"),
      whole("width", width, {16, 4096}, "In pixels. A USB camera uses its nearest mode"),
      whole("height", height, {16, 4096}, "In pixels"),
      whole("fps", fps, {1, 240}, "Frames a second"),
      one_of(
          "format", format, {"auto", "raw", "mjpeg"},
          "For USB cameras. `auto` takes raw frames unless only MJPEG reaches the size and rate"),
      one_of("rotation", rotation, {0, 90, 180, 270},
             "Degrees clockwise. It costs a copy of each frame"),
      whole("shutter_us", shutter_us, {0, 500000}, "The exposure in microseconds; 0 is automatic"),
      one_of("focus", focus, {"default", "continuous", "manual"}, "How the lens is focused"),
      real("lens_position", lens_position, {0, 1023},
           "For manual focus: dioptres on a ribbon camera, where 0 is infinity, and the camera's "
           "own units on USB"),
      text("sensor_mode", sensor_mode,
           "`full` keeps the whole field of view of a Pi camera. `auto` leaves it to libcamera, "
           "which crops but may be faster",
           {ValueKind::kText, "`full`, `auto` or WIDTH:HEIGHT:BITS", check_sensor_mode}),
      text("scan", scan,
           "A second, larger stream, from which the tiles and the sightings' crops are cut. `auto` "
           "suits a ribbon camera. With a size, any other source is scaled down for the picture",
           {ValueKind::kText, "`off`, `auto` or WIDTHxHEIGHT", check_scan})};
  return section("camera", leaves);
}

Keys InferenceSettings::keys() {
  InferenceOptions options;
  vision::TrackerOptions tracker;
  const Setting tracks = on_or_off(
      "track", track, "Give objects identities, and move their boxes to the frame on screen");
  Keys keys =
      section("inference",
              passed_on(inference_settings(options), properties) + SettingList{tracks} +
                  passed_on(tracker_settings(tracker), tracker_properties),
              {{"--model", "model", "MODEL"},
               {"--backend", "backend"},
               {"--labels-file", "labels_file", "FILE"},
               {"--threshold", "threshold", "0..1"},
               {"--classes", "classes", "LIST"},
               {"--tiles", "tiles", "off|auto|COLUMNSxROWS"},
               {"--no-track", "track", "false", "Draw results as they come, with no tracking"}});
  for (Key& key : keys) key.mends = key.leaf() != "track";
  find_key(keys, "inference.model")->anchor = anchor_model;
  // Loading the model takes a Zero too long to do for a value that cannot be wrong.
  find_key(keys, "inference.threshold")->needs_check = false;
  return keys;
}

Keys OverlaySettings::keys() {
  vision::OverlayOptions options;
  const Setting shows_status =
      live(on_or_off("status_line", status_line,
                     "Draw the device's state, the rates, the result's age and any alarm"));
  Keys keys = section(
      "overlay", passed_on(overlay_settings(options), properties) + SettingList{shows_status},
      {{"--style", "style"},
       {"--inset", "inset", "true", "Magnify the most notable small object in a corner"},
       {"--no-status", "status_line", "false", "Leave the status line off the picture"}});
  for (Key& key : keys) key.needs_check = false;
  return keys;
}

Keys EncoderSettings::keys() {
  Keys keys = section(
      "encoder",
      {one_of("kind", kind, {"auto", "v4l2", "x264"},
              "`auto` takes the hardware encoder where there is one"),
       live(whole("bitrate_kbps", bitrate_kbps, {25, 25000}, "Kilobits a second")),
       real("keyframe_seconds", keyframe_seconds, {0.1, 10},
            "The time between keyframes. One is also requested for each new viewer"),
       one_of("preset", preset, {"ultrafast", "superfast", "veryfast", "faster"}, "For x264"),
       on_or_off("zero_copy", zero_copy,
                 "Let the hardware read the camera's buffers. While that fails, a copy is used")},
      {{"--bitrate", "bitrate_kbps", "KBIT/S", "The rate of the H.264 stream"}});
  find_key(keys, "encoder.bitrate_kbps")->needs_check = false;
  return keys;
}

VideoSettings VideoSettings::of(const Settings& settings) {
  VideoSettings video{settings.get<SourceSettings>(),    settings.get<CameraSettings>(),
                      settings.get<InferenceSettings>(), settings.get<OverlaySettings>(),
                      settings.get<EncoderSettings>(),   settings.mode()};
  if (video.mode == Mode::kSinglePass)
    video.source.queue_frames = std::max(video.source.queue_frames, 2);
  if (video.camera.scan != "off") video.inference.properties.insert({"tiles", "auto"});
  if (const auto size = parse_scan_size(video.camera.scan);
      size && (size->width < video.camera.width || size->height < video.camera.height)) {
    refuse("camera.scan is ", video.camera.scan, ", which is smaller than the picture of ",
           video.camera.width, 'x', video.camera.height);
  }
  // A model that the user names keeps the usual backend, which for a compiled one is the Coral.
  const std::string model = settings.text("inference.model");
  if (video.source.kind() == SourceKind::kDemo && (model.empty() || model == "builtin")) {
    video.inference.properties["model"] = "builtin";
    // At the usual threshold, the captions of far gates pile up on the horizon.
    video.inference.properties.insert({{"backend", "sim"}, {"threshold", "0.75"}});
  }
  return video;
}

}  // namespace tpu::feed
