#include "app/drone-feed/flight/flight_settings.h"

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/config/addresses.h"

namespace tpu::feed {
namespace {

using namespace setting;

void check_advertised(const std::string& uri) {
  if (uri.find('@') != std::string::npos || redact(uri) != uri) {
    refuse("a URI with a user or password is never advertised, as MAVLink is not encrypted");
  }
  if ((!uri.starts_with("rtsp://") && !uri.starts_with("udp://")) || uri.size() >= 160) {
    refuse("it must start with rtsp:// or udp://, and be under 160 bytes");
  }
}

Setting port_speed(int& field) {
  return one_of("baud", field,
                {9600, 19200, 38400, 57600, 115200, 230400, 460800, 500000, 921600, 1500000},
                "The serial port's speed");
}

Setting with_no_default(Setting leaf) {
  leaf.unset.clear();
  return leaf;
}

}  // namespace

Keys MavlinkSettings::keys() {
  // A link on the command line replaces the file's, of whatever kind.
  const auto alone = [](Settings& settings, const std::string& given) {
    for (const char* other : {"mavlink.listen", "mavlink.serial"}) settings.given.erase(other);
    return given;
  };
  return section(
      "mavlink",
      {destination("connect", connect, "A peer to send to over UDP, such as a router"),
       local_address("listen", listen,
                     "Where to listen for UDP. The last four peers that were heard are answered"),
       path("serial", serial, "A serial port"), port_speed(baud),
       whole(
           "system_id", system_id, {0, 255},
           "The aircraft's, which must be set if several are heard. 0 takes that of the only one"),
       text("uri", uri, "What to advertise, when the ground sees another address",
            {ValueKind::kText, "an `rtsp://` or `udp://` URI", check_advertised})},
      {{"--mavlink", "connect", "HOST:PORT",
        "Announce the stream to this MAVLink peer over UDP, and take telemetry from it", alone}});
}

Keys MspSettings::keys() {
  return section("msp",
                 {path("serial", serial, "A serial port on which Betaflight or INAV speaks MSP"),
                  port_speed(baud)});
}

Keys TelemetrySettings::keys() {
  return section("telemetry",
                 {path("file", file, "A MAVLink .tlog to replay, in place of a flight controller"),
                  real("offset_seconds", offset_seconds, {-86400, 86400},
                       "How long after the log's first packet the video's first frame was taken")},
                 {{"--telemetry", "file", "FILE"}});
}

Keys ViewSettings::keys() {
  const SettingList leaves = {
      with_no_default(real("hfov_degrees", hfov_degrees, {1, 170},
                           "The angle across the picture, for a lens with little distortion")),
      path("calibration", calibration,
           "In its place, an OpenCV calibration in YAML, JSON or XML, which may be of a fisheye"),
      with_no_default(real("pitch_degrees", pitch_degrees, {-180, 180},
                           "How far the camera is tilted up from the nose; -90 looks straight "
                           "down. Without it or a gimbal, nothing has a position")),
      real("yaw_degrees", yaw_degrees, {-360, 360}, "How far it is turned to the right"),
      real("roll_degrees", roll_degrees, {-180, 180}, "How far its right side is lowered"),
      on_or_off("gimbal", gimbal,
                "Follow the angles that a gimbal reports. The three above are then against it"),
      whole("gimbal_id", gimbal_id, {0, 255},
            "Which gimbal, by its device or component id; 0 takes the lowest"),
      one_of(
          "gimbal_frame", gimbal_frame, {"earth", "body"},
          "What its roll and pitch count from; unset, `earth` unless its reports show otherwise"),
      real("latency_ms", latency_ms, {-5000, 5000},
           "How much longer a picture takes to arrive than the telemetry of the same moment"),
      real("heading_error_degrees", heading_error_degrees, {0, 45},
           "The heading's usual error, as one standard deviation, for each position's radius"),
      real("height_error_metres", height_error_metres, {0, 500}, "The same for the height"),
      path("terrain", terrain, "A folder of SRTM .hgt tiles, for positions among hills")};
  return section("view", leaves);
}

Keys SwitchSettings::keys() {
  const SettingList leaves = {
      whole("overlay", overlay, {0, 18},
            "The radio channel that shows the boxes when high, and hides them when low; 0 is none"),
      whole("record", record, {0, 18}, "The channel that records while it is high"),
      whole("mark", mark, {0, 18},
            "The channel that keeps the present view as a sighting, each time that it goes high")};
  return section("switches", leaves);
}

FlightSettings FlightSettings::of(const Settings& settings) {
  FlightSettings flight{settings.get<MavlinkSettings>(),   settings.get<MspSettings>(),
                        settings.get<TelemetrySettings>(), settings.get<ViewSettings>(),
                        settings.get<SwitchSettings>(),    settings.is_of_recording};
  if (flight.mavlink.links() > 1) refuse("[mavlink] takes only one of connect, listen and serial");
  if (flight.view.hfov_degrees > 0 && !flight.view.calibration.empty()) {
    refuse("[view] takes only one of hfov_degrees and calibration");
  }
  if (!flight.msp.serial.empty() && flight.msp.serial == flight.mavlink.serial) {
    refuse("[msp] and [mavlink] cannot share ", flight.msp.serial,
           ": keep the one that the flight controller speaks on that port");
  }
  if (flight.switches.any() && !flight.has_telemetry()) {
    refuse(
        "[switches] needs the radio's channels: add [mavlink] or [msp] for the flight controller");
  }
  if (settings.mode() == Mode::kSinglePass) {
    flight.mavlink = {.system_id = flight.mavlink.system_id};  // which picks from a log
    flight.msp = {};
  }
  return flight;
}

}  // namespace tpu::feed
