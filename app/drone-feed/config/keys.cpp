#include "app/drone-feed/config/keys.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/plan/sensor.h"

namespace tpu::feed {
namespace {

using Text = const std::string&;
using Words = std::vector<std::string>;

/// What a key accepts. `check` throws Error for anything else.
struct Rule {
  ValueKind kind;
  std::function<void(Text)> check = [](Text) {};
};

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(ErrorCode::kInvalidArgument, parts...);
}

template <class Number>
Number parse_number(Text text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) {
    refuse("'", text, "' is not a ", std::is_integral_v<Number> ? "whole number" : "number");
  }
  return value;
}

Rule between(double least, double most, ValueKind kind = ValueKind::kInteger) {
  return {kind, [=](Text text) {
            const auto value = parse_number<double>(text);
            if (value >= least && value <= most) return;
            refuse(text, " is not between ", least, " and ", most, "; the nearest is ",
                   value > most ? most : least);
          }};
}

Rule real(double least, double most) { return between(least, most, ValueKind::kNumber); }

Rule one_of(const Words& words, ValueKind kind = ValueKind::kText) {
  return {kind, [=](Text text) {
            if (std::find(words.begin(), words.end(), text) != words.end()) return;
            std::string all;
            for (Text word : words) all += (all.empty() ? "" : ", ") + word;
            refuse("'", text, "' is not one of ", all, "; did you mean '", nearest(text, words),
                   "'?");
          }};
}

void check_listen(Text text) {
  if (!Endpoint::parse(text).address()) {
    refuse("'", text, "' needs a numeric address, such as 127.0.0.1, or 0.0.0.0 for all");
  }
}

void check_destination(Text text) {
  if (Endpoint::parse(text).port == 0) refuse("nothing can be sent to port 0");
}

void check_advertised(Text uri) {
  if (uri.find('@') != std::string::npos || redact(uri) != uri) {
    refuse("a URI with a user or password is never advertised, as MAVLink is not encrypted");
  }
  if ((!uri.starts_with("rtsp://") && !uri.starts_with("udp://")) || uri.size() >= 160) {
    refuse("it must start with rtsp:// or udp://, and be under 160 bytes");
  }
}

void check_sensor_mode(Text text) {
  if (text != "full" && text != "auto" && !parse_sensor_mode(text)) {
    refuse("'", text, "' is not full, auto, or WIDTH:HEIGHT:BITS such as 1640:1232:10");
  }
}

void check_source(Text text) {
  if (text.empty()) refuse("it is empty: give camera, /dev/videoN, a file, a URL or demo");
}

void assign(std::string& field, Text text) { field = text; }
void assign(int& field, Text text) { field = parse_number<int>(text); }
void assign(double& field, Text text) { field = parse_number<double>(text); }
void assign(bool& field, Text text) { field = text == "true"; }
void assign(std::optional<bool>& field, Text text) { field = text == "true"; }
void assign(std::optional<Endpoint>& field, Text text) { field = Endpoint::parse(text); }

/// A key that is stored at `path`, a row of pointers to members that starts at Settings.
template <class... Members>
Key key(const char* name, const Rule& rule, Members... path) {
  return {name, rule.kind, [=](Settings& settings, Text text) {
            rule.check(text);
            assign((settings.*....*path), text);
          }};
}

/// A key of [inference] that is the tpuinfer property of the same name.
Key property(Text name, const Rule& rule) {
  std::string dashed = name;
  std::replace(dashed.begin(), dashed.end(), '_', '-');
  return {"inference." + name, rule.kind, [=](Settings& settings, Text text) {
            rule.check(text);
            settings.inference.properties[dashed] = text;
          }};
}

const Rule kSwitch{ValueKind::kSwitch};
const Rule kText{ValueKind::kText};
const Rule kPath{ValueKind::kPath};

std::vector<Key> input_keys() {
  constexpr auto source = &Settings::source;
  constexpr auto camera = &Settings::camera;
  return {
      key("source.location", {ValueKind::kText, check_source}, source, &SourceSettings::location),
      key("source.wait", kSwitch, source, &SourceSettings::wait),
      key("source.timeout_seconds", real(0.5, 600), source, &SourceSettings::timeout_seconds),
      key("source.queue_frames", between(1, 1000), source, &SourceSettings::queue_frames),
      key("camera.driver", one_of({"auto", "libcamera", "v4l2"}), camera, &CameraSettings::driver),
      key("camera.name", kText, camera, &CameraSettings::name),
      key("camera.width", between(16, 4096), camera, &CameraSettings::width),
      key("camera.height", between(16, 4096), camera, &CameraSettings::height),
      key("camera.fps", between(1, 240), camera, &CameraSettings::fps),
      key("camera.format", one_of({"auto", "raw", "mjpeg"}), camera, &CameraSettings::format),
      key("camera.rotation", one_of({"0", "90", "180", "270"}, ValueKind::kInteger), camera,
          &CameraSettings::rotation),
      key("camera.shutter_us", between(0, 500000), camera, &CameraSettings::shutter_us),
      key("camera.focus", one_of({"default", "continuous", "manual"}), camera,
          &CameraSettings::focus),
      key("camera.lens_position", real(0, 1023), camera, &CameraSettings::lens_position),
      key("camera.sensor_mode", {ValueKind::kText, check_sensor_mode}, camera,
          &CameraSettings::sensor_mode),
  };
}

std::vector<Key> inference_keys() {
  return {
      property("model", kText),
      property("labels_file", kPath),
      property("task", one_of({"auto", "classify", "detect", "pose", "segment", "raw"})),
      property("backend", one_of({"auto", "usb", "cpu", "sim"})),
      property("device", kText),
      property("clock", one_of({"high", "low", "medium", "max"})),
      property("firmware", kPath),
      property("threshold", real(0, 1)),
      property("iou_threshold", real(0, 1)),
      property("max_detections", between(1, 1000)),
      property("top_k", between(1, 100)),
      property("inference_interval", between(1, 1000)),
      property("classes", {ValueKind::kList}),
      property("fit", one_of({"auto", "stretch", "letterbox", "crop"})),
      property("box_format", one_of({"auto", "centres", "corners", "centres-px", "corners-px"})),
      property("input_range", one_of({"auto", "0..1", "-1..1", "0..255", "imagenet"})),
      property("kernels", one_of({"fast", "reference"})),
      property("read_temperature", kSwitch),
      property("large_chunks", kSwitch),
      key("inference.track", kSwitch, &Settings::inference, &InferenceSettings::track),
      key("inference.results", kPath, &Settings::inference, &InferenceSettings::results),
      key("overlay.status_line", kSwitch, &Settings::status_line),
  };
}

std::vector<Key> output_keys() {
  constexpr auto encoder = &Settings::encoder;
  constexpr auto rtsp = &Settings::rtsp;
  constexpr auto record = &Settings::record;
  constexpr auto mavlink = &Settings::mavlink;
  const Rule listen{ValueKind::kText, check_listen};
  const Rule destination{ValueKind::kText, check_destination};
  const Words bauds = {"9600",   "19200",  "38400",  "57600",  "115200",
                       "230400", "460800", "500000", "921600", "1500000"};
  return {
      key("encoder.kind", one_of({"auto", "v4l2", "x264"}), encoder, &EncoderSettings::kind),
      key("encoder.bitrate_kbps", between(25, 25000), encoder, &EncoderSettings::bitrate_kbps),
      key("encoder.keyframe_seconds", real(0.1, 10), encoder, &EncoderSettings::keyframe_seconds),
      key("encoder.preset", one_of({"ultrafast", "superfast", "veryfast", "faster"}), encoder,
          &EncoderSettings::preset),
      key("encoder.zero_copy", kSwitch, encoder, &EncoderSettings::zero_copy),
      key("rtsp.enabled", kSwitch, rtsp, &RtspSettings::enabled),
      key("rtsp.listen", listen, rtsp, &RtspSettings::listen),
      key("rtsp.user", kText, rtsp, &RtspSettings::user),
      key("rtsp.password", kText, rtsp, &RtspSettings::password),
      key("rtsp.allow_anonymous", kSwitch, rtsp, &RtspSettings::allow_anonymous),
      key("rtsp.max_viewers", between(1, 256), rtsp, &RtspSettings::max_viewers),
      key("udp.destination", destination, &Settings::udp),
      key("record.folder", kPath, record, &RecordSettings::folder),
      key("record.segment_seconds", real(1, 86400), record, &RecordSettings::segment_seconds),
      key("record.max_megabytes", between(1, 999999), record, &RecordSettings::max_megabytes),
      key("display.enabled", kSwitch, &Settings::display, &DisplaySettings::enabled),
      key("display.sink", kText, &Settings::display, &DisplaySettings::sink),
      key("mavlink.connect", destination, mavlink, &MavlinkSettings::connect),
      key("mavlink.listen", listen, mavlink, &MavlinkSettings::listen),
      key("mavlink.serial", kPath, mavlink, &MavlinkSettings::serial),
      key("mavlink.baud", one_of(bauds, ValueKind::kInteger), mavlink, &MavlinkSettings::baud),
      key("mavlink.system_id", between(0, 255), mavlink, &MavlinkSettings::system_id),
      key("mavlink.uri", {ValueKind::kText, check_advertised}, mavlink, &MavlinkSettings::uri),
  };
}

size_t edit_distance(Text from, Text to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (g_ascii_tolower(letter) == to[i - 1] ? 0 : 2);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

const std::vector<Key>& all_keys() {
  static const std::vector<Key> keys = [] {
    std::vector<Key> all;
    for (const auto& part : {input_keys(), inference_keys(), output_keys()}) {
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
  if (!known) refuse("there is no key ", name);
  known->apply(settings, value);
  settings.given[name] = value;
}

std::string nearest(Text word, const Words& candidates) {
  // Relative to the lengths, or a short candidate would be near to everything.
  const auto distance = [&](Text other) {
    return static_cast<double>(edit_distance(word, other)) / (word.size() + other.size());
  };
  return *std::min_element(candidates.begin(), candidates.end(),
                           [&](Text a, Text b) { return distance(a) < distance(b); });
}

}  // namespace tpu::feed
