#include "app/drone-feed/config/keys.h"

#include <algorithm>

#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

using Text = const std::string&;

void assign(std::string& field, Text text) { field = text; }
void assign(int& field, Text text) { field = parse_number<int>(text); }
void assign(double& field, Text text) { field = parse_number<double>(text); }
void assign(bool& field, Text text) { field = text == "true"; }
void assign(std::optional<bool>& field, Text text) { field = text == "true"; }
void assign(std::optional<Endpoint>& field, Text text) { field = Endpoint::parse(text); }

std::string default_text(bool value) { return value ? "true" : "false"; }
template <class Value>
std::string default_text(const std::optional<Value>&) {
  return "";
}
template <class Value>
std::string default_text(const Value& value) {
  return concat(value);
}

/// A key that is stored at `path`, a row of pointers to members that starts at Settings.
template <class... Members>
Key key(const char* name, const Rule& rule, const char* help, Members... path) {
  const Settings defaults;
  return {name, rule, help, default_text((defaults.*....*path)),
          [=](Settings& settings, Text text) { assign((settings.*....*path), text); }};
}

/// A key of [inference] that is the tpuinfer property of the same name, whose default is `unset`.
Key property(const char* name, const Rule& rule, const char* unset, const char* help) {
  std::string dashed = name;
  std::replace(dashed.begin(), dashed.end(), '_', '-');
  const auto store = [=](Settings& settings, Text text) {
    settings.inference.properties[dashed] = text;
  };
  return {concat("inference.", name), rule, help, unset, store, dashed};
}

Key live(Key changeable) {
  changeable.live = true;
  return changeable;
}

std::vector<Key> source_keys() {
  constexpr auto source = &Settings::source;
  return {
      key("source.location", rule::source(),
          "Where the frames come from. A file loops at its own rate, and `demo` is a rendered "
          "flight",
          source, &SourceSettings::location),
      key("source.wait", rule::on_or_off(),
          "If the camera or file is missing at the start, show NO SIGNAL and keep trying, in place "
          "of exiting. A URL is always waited for",
          source, &SourceSettings::wait),
      key("source.timeout_seconds", rule::real(0.5, 600),
          "A camera or URL that is silent for this long is reopened", source,
          &SourceSettings::timeout_seconds),
      key("source.queue_frames", rule::whole(1, 1000),
          "Raw frames that may wait for inference, and again for the encoder. The oldest is "
          "dropped",
          source, &SourceSettings::queue_frames),
  };
}

std::vector<Key> camera_keys() {
  constexpr auto camera = &Settings::camera;
  return {
      key("camera.driver", rule::one_of({"auto", "libcamera", "v4l2"}),
          "`auto` takes a ribbon camera if there is one, else the first USB camera", camera,
          &CameraSettings::driver),
      key("camera.name", rule::text(), "Which libcamera camera, if there are several", camera,
          &CameraSettings::name),
      key("camera.width", rule::whole(16, 4096), "In pixels. A USB camera uses its nearest mode",
          camera, &CameraSettings::width),
      key("camera.height", rule::whole(16, 4096), "In pixels", camera, &CameraSettings::height),
      key("camera.fps", rule::whole(1, 240), "Frames a second", camera, &CameraSettings::fps),
      key("camera.format", rule::one_of({"auto", "raw", "mjpeg"}),
          "For USB cameras. `auto` takes raw frames unless only MJPEG reaches the size and rate",
          camera, &CameraSettings::format),
      key("camera.rotation", rule::one_of({"0", "90", "180", "270"}, ValueKind::kInteger),
          "Degrees clockwise. It costs a copy of each frame, unless the camera can do it", camera,
          &CameraSettings::rotation),
      key("camera.shutter_us", rule::whole(0, 500000),
          "The exposure in microseconds; 0 is automatic", camera, &CameraSettings::shutter_us),
      key("camera.focus", rule::one_of({"default", "continuous", "manual"}),
          "How the lens is focused", camera, &CameraSettings::focus),
      key("camera.lens_position", rule::real(0, 1023),
          "For manual focus: dioptres on a ribbon camera, where 0 is infinity, and the camera's "
          "own units on USB",
          camera, &CameraSettings::lens_position),
      key("camera.sensor_mode", rule::sensor_mode(),
          "`full` keeps the whole field of view of a Pi camera. `auto` leaves it to libcamera, "
          "which crops but may be faster",
          camera, &CameraSettings::sensor_mode),
  };
}

std::vector<Key> model_keys() {
  return {
      property(
          "model", rule::text(), "",
          "A .tflite file, a catalogue name or `builtin`. Unset: the installed default detector"),
      property("labels_file", rule::path(), "",
               "Class names, in place of the model's or the catalogue's"),
      property("task", rule::one_of({"auto", "classify", "detect", "pose", "segment", "raw"}),
               "auto", "What the model's outputs mean"),
      property("fit", rule::one_of({"auto", "stretch", "letterbox", "crop"}), "auto",
               "How a frame is fitted to the model's input"),
      property("box_format",
               rule::one_of({"auto", "centres", "corners", "centres-px", "corners-px"}), "auto",
               "How a YOLO model writes its boxes"),
      property("input_range", rule::one_of({"auto", "0..1", "-1..1", "0..255", "imagenet"}), "auto",
               "The values that the model expects for black to white"),
      property("backend", rule::one_of({"auto", "usb", "cpu", "sim"}), "auto",
               "Where the model runs; `sim` is a simulated Coral"),
      property("device", rule::text(), "usb",
               "The first free Coral, usb:N, or a port such as usb:1-1.2"),
      property(
          "clock", rule::one_of({"high", "low", "medium", "max"}), "high",
          "The Coral's clock. A slower one draws less current; at `max` its case can burn skin"),
      property("firmware", rule::path(), "", "An image in place of the installed one"),
      property("kernels", rule::one_of({"fast", "reference"}), "fast",
               "Host arithmetic; `reference` equals TensorFlow Lite's reference kernels"),
      property("read_temperature", rule::on_or_off(), "false",
               "Show the chip's temperature, and give a hot one less work"),
      property("large_chunks", rule::on_or_off(), "false",
               "On USB 2.0, read larger chunks, for less CPU. Google's runtime avoids this"),
  };
}

std::vector<Key> result_keys() {
  constexpr auto inference = &Settings::inference;
  return {
      live(property("threshold", rule::real(0, 1), "0.5", "The lowest score of a detection")),
      live(property("iou_threshold", rule::real(0, 1), "0.45",
                    "The overlap at which the weaker of two boxes is dropped")),
      live(property("max_detections", rule::whole(1, 1000), "100", "The most objects in a result")),
      live(property("top_k", rule::whole(1, 100), "3", "How many classes a classifier reports")),
      live(property("inference_interval", rule::whole(1, 1000), "1",
                    "Infer on at most one frame in this many")),
      live(property("classes", rule::list(), "", "Names or numbers to keep. Unset: all")),
      key("inference.track", rule::on_or_off(),
          "Give objects identities, and move their boxes to the frame on screen", inference,
          &InferenceSettings::track),
      key("inference.results", rule::path(), "A file of JSON Lines, which is replaced", inference,
          &InferenceSettings::results),
      live(key("overlay.status_line", rule::on_or_off(),
               "Draw the device's state, the rates, the result's age and any alarm",
               &Settings::status_line)),
  };
}

std::vector<Key> encoder_keys() {
  constexpr auto encoder = &Settings::encoder;
  return {
      key("encoder.kind", rule::one_of({"auto", "v4l2", "x264"}),
          "`auto` takes the hardware encoder where there is one", encoder, &EncoderSettings::kind),
      live(key("encoder.bitrate_kbps", rule::whole(25, 25000), "Kilobits a second", encoder,
               &EncoderSettings::bitrate_kbps)),
      key("encoder.keyframe_seconds", rule::real(0.1, 10),
          "The time between keyframes. One is also requested for each new viewer", encoder,
          &EncoderSettings::keyframe_seconds),
      key("encoder.preset", rule::one_of({"ultrafast", "superfast", "veryfast", "faster"}),
          "For x264", encoder, &EncoderSettings::preset),
      key("encoder.zero_copy", rule::on_or_off(),
          "Let the hardware read the camera's buffers. If that fails, a copy is tried", encoder,
          &EncoderSettings::zero_copy),
  };
}

std::vector<Key> output_keys() {
  constexpr auto rtsp = &Settings::rtsp;
  constexpr auto record = &Settings::record;
  constexpr auto display = &Settings::display;
  return {
      key("rtsp.enabled", rule::on_or_off(),
          "Unset, RTSP is served unless the display is the only output named", rtsp,
          &RtspSettings::enabled),
      key("rtsp.listen", rule::local_address(),
          "Where to serve /feed; unset, `127.0.0.1:8554`. The address need not be up yet", rtsp,
          &RtspSettings::listen),
      key("rtsp.user", rule::text(), "The name that viewers must give", rtsp, &RtspSettings::user),
      key("rtsp.password", rule::text(), "Their password, for digest authentication", rtsp,
          &RtspSettings::password),
      key("rtsp.allow_anonymous", rule::on_or_off(), "Serve beyond loopback with no password", rtsp,
          &RtspSettings::allow_anonymous),
      key("rtsp.max_viewers", rule::whole(1, 256), "The most viewers at once", rtsp,
          &RtspSettings::max_viewers),
      key("udp.destination", rule::destination(),
          "Send RTP here, with payload type 96, for QGroundControl or wfb-ng", &Settings::udp),
      key("record.folder", rule::path(), "Record here", record, &RecordSettings::folder),
      key("record.segment_seconds", rule::real(1, 86400), "The length of a segment", record,
          &RecordSettings::segment_seconds),
      key("record.max_megabytes", rule::whole(1, 999999),
          "The cap on the folder's recordings, at which the oldest are deleted", record,
          &RecordSettings::max_megabytes),
      key("display.enabled", rule::on_or_off(), "Show the picture", display,
          &DisplaySettings::enabled),
      key("display.sink", rule::text(),
          "A GStreamer video sink. `auto` is a window on a desktop, and otherwise `kmssink`, for "
          "HDMI or composite out",
          display, &DisplaySettings::sink),
  };
}

std::vector<Key> mavlink_keys() {
  constexpr auto mavlink = &Settings::mavlink;
  const Rule bauds = rule::one_of({"9600", "19200", "38400", "57600", "115200", "230400", "460800",
                                   "500000", "921600", "1500000"},
                                  ValueKind::kInteger);
  return {
      key("mavlink.connect", rule::destination(), "A peer to send to over UDP, such as a router",
          mavlink, &MavlinkSettings::connect),
      key("mavlink.listen", rule::local_address(),
          "Where to listen for UDP. The last four peers that were heard are answered", mavlink,
          &MavlinkSettings::listen),
      key("mavlink.serial", rule::path(), "A serial port", mavlink, &MavlinkSettings::serial),
      key("mavlink.baud", bauds, "The serial port's speed", mavlink, &MavlinkSettings::baud),
      key("mavlink.system_id", rule::whole(0, 255),
          "0 takes the id of the first autopilot heard, and is 1 until then", mavlink,
          &MavlinkSettings::system_id),
      key("mavlink.uri", rule::stream_uri(),
          "What to advertise, when the ground sees another address", mavlink,
          &MavlinkSettings::uri),
  };
}

}  // namespace

const std::vector<Key>& all_keys() {
  static const std::vector<Key> keys = [] {
    std::vector<Key> all;
    for (const auto& part : {source_keys(), camera_keys(), model_keys(), result_keys(),
                             encoder_keys(), output_keys(), mavlink_keys()}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }();
  return keys;
}

const Key* find_key(Text name) {
  for (const Key& known : all_keys()) {
    if (known.name == name) return &known;
  }
  return nullptr;
}

void set_key(Settings& settings, Text name, Text value) {
  const Key* known = find_key(name);
  if (!known) fail(ErrorCode::kInvalidArgument, "there is no key ", name);
  known->rule.check(value);
  known->store(settings, value);
  settings.given[name] = value;
}

}  // namespace tpu::feed
