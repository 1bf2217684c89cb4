#include "app/drone-feed/readiness.h"

#include <unistd.h>

#include <cstring>

#include "app/common/join.h"
#include "app/common/service.h"
#include "app/drone-feed/flight/telemetry/demo_autopilot.h"
#include "app/drone-feed/outputs/screen.h"
#include "models/store/installed.h"
#include "models/store/open_model.h"
#include "plugins/vision/text.h"
#include "tpuinfer/libusb_bus.h"

namespace tpu::feed {
namespace {

using Answer = Readiness::Answer;

std::string obstacle_of(const Inspection& found, const std::string& tag) {
  return found.obstacles.contains(tag) ? found.obstacles.at(tag) : "";
}

const PartPlan* part_of(const Plan& plan, std::string_view tag) {
  const auto part = std::ranges::find(plan.parts, tag, &PartPlan::tag);
  return part == plan.parts.end() ? nullptr : &*part;
}

std::string source_obstacle(const Inspection& found) {
  const bool lacks_ribbon =
      found.source.chain.front().factory == "libcamerasrc" && found.machine.ribbon_sensor.empty() &&
      found.machine.usb_camera.empty() &&
      std::ranges::none_of(Computer().video_nodes(), &VideoNode::is_ribbon_camera);
  if (!found.source.obstacle.empty() || !lacks_ribbon) return found.source.obstacle;
  return "no ribbon camera was found: with the power off, check both ends of its cable";
}

std::string element_obstacle(const Inspection& found) {
  for (const std::string& factory : found.missing_elements) {
    if (factory == "v4l2h264enc" && found.machine.has_element("x264enc")) continue;
    return concat("GStreamer has no ", factory,
                  ": install the plugins that tpuinfer's package needs");
  }
  return "";
}

/// A server waits for its address, and nobody can reach it meanwhile.
std::string address_obstacle(const std::string& listen) {
  const std::string host = listen.substr(0, listen.rfind(':'));
  const std::string routes = Computer().text("/proc/net/fib_trie");
  const bool is_ipv4 = !host.empty() && host.find_first_not_of("0123456789.") == host.npos;
  if (!is_ipv4 || host == "0.0.0.0" || host.starts_with("127.") || routes.empty() ||
      routes.find("|-- " + host + '\n') != routes.npos) {
    return "";
  }
  return concat("this machine is not at ", host,
                ": for the hotspot, run `sudo tpuctl setup --video wifi`, and restart");
}

void judge_video(Answer& video, const Plan& plan, const Inspection& found) {
  constexpr std::pair<const char*, const char*> kWaysDown[] = {{"page", "the page"},
                                                               {"viewer", "RTSP"},
                                                               {"udp", "RTP over UDP"},
                                                               {"publisher", "a media server"},
                                                               {"display", "the display"}};
  std::vector<std::string> ways;
  for (const auto& [tag, name] : kWaysDown) {
    if (part_of(plan, tag)) ways.emplace_back(name);
  }
  video.detail =
      concat("from ", found.source.name, ways.empty() ? "" : ", to ", join(ways, " and "));
  video.deny(source_obstacle(found));
  video.deny(element_obstacle(found));
  if (ways.empty() && plan.mode != Mode::kSinglePass) {
    video.deny("nothing shows it: give --web, --rtsp, --udp or --display, or their sections");
  }
  if (part_of(plan, "page")) video.deny(address_obstacle(plan.settings.text("web.listen")));
  if (part_of(plan, "viewer")) video.deny(address_obstacle(plan.settings.text("rtsp.listen")));
  if (const PartPlan* display = part_of(plan, "display");
      display && display->chain.back().factory == "kmssink" &&
      !find_screen().value_or(Screen()).connector) {
    video.deny(
        "no screen is on: plug one in, or run `sudo tpuctl setup --video analogue`, and restart");
  }
}

void judge_detection(Answer& detection, const Plan& plan, const Inspection& found) try {
  detection.deny(obstacle_of(found, "annotator"));
  if (!detection.is_yes) return;
  Properties inference = VideoSettings::of(plan.settings).inference.properties;
  const std::string name = inference["model"], backend = inference["backend"];
  const store::FoundModel model = store::find_model({.model = name});
  if (!model.why_builtin.empty()) return detection.deny(model.why_builtin);
  const bool is_on_cpu = backend == "cpu" || !model.model->compiled();
  detection.detail = concat("with ", name.empty() ? store::kDefaultDetectorEntry : name, " on ");
  if (backend == "sim" || is_on_cpu) {
    detection.detail += backend == "sim" ? "a simulated Coral" : "the CPU";
    return;
  }
  const std::vector<usb::DeviceInfo> corals = usb::libusb_bus()->list();
  detection.detail += corals.empty() ? "the CPU, which is slow" : Readiness::kRealCoral;
  if (corals.empty() && (backend == "usb" || !name.empty())) {
    detection.deny(
        "no Coral is plugged in: use a cable that carries data and, on a Zero, the port marked "
        "USB");
  }
  // It loses its firmware whenever it loses power.
  if (!corals.empty()) store::load_firmware(inference["firmware"], [](const std::string&) {});
} catch (const Error& error) {
  detection.deny(error.what());
}

void judge_alerts(Answer& alerts, const Plan& plan, const Inspection& found) {
  const std::string classes = plan.settings.text("sightings.classes");
  alerts.detail =
      "for " + (classes.empty() ? "all that is detected" : vision::replace_all(classes, ",", ", "));
  if (!plan.facts.finds_sightings) {
    alerts.deny("sightings are off: give --sightings, or a folder or classes under [sightings]");
  }
  alerts.deny(obstacle_of(found, "spotter"));
}

std::string port_obstacle(const std::string& port) {
  if (port.empty() || access(port.c_str(), R_OK | W_OK) == 0) return "";
  if (errno == EACCES) return "this user may not use " + port + ": join the group dialout";
  return "there is no " + port + ": on a Pi, run `sudo tpuctl setup`, and restart";
}

void judge_positions(Answer& positions, const Plan& plan, const Inspection& found) {
  const auto flight = FlightSettings::of(plan.settings);
  if (flies_demo(plan.facts.footage, flight)) {
    positions.detail = "from the demo's own telemetry";
    return;
  }
  if (!flight.has_telemetry()) {
    positions.deny(
        "there is no flight controller: run `sudo tpuctl setup`, or add [mavlink] or [msp]");
  }
  if (!flight.view.has_aim()) {
    positions.deny(
        "the camera's tilt is not known: run `sudo tpuctl setup`, or set pitch_degrees under "
        "[view]");
  }
  if (!flight.view.has_lens()) {
    positions.deny(
        "the camera's lens is not known: run `sudo tpuctl setup`, or set hfov_degrees under "
        "[view]");
  }
  if (!positions.is_yes) return;
  if (!flight.telemetry.file.empty()) {
    positions.detail = "from " + flight.telemetry.file;
    return positions.deny(obstacle_of(found, "replay"));
  }
  const bool is_msp = !flight.msp.serial.empty();
  const std::string& port = is_msp ? flight.msp.serial : flight.mavlink.serial;
  positions.detail =
      concat("in flight, if the flight controller answers ", is_msp ? "MSP" : "MAVLink",
             port.empty() ? "" : " on ", port, " and has a GPS fix");
  positions.deny(port_obstacle(port));
}

void judge_recording(Answer& recording, const Plan& plan, const Inspection& found) {
  const std::string folder = plan.settings.text("record.folder");
  recording.detail = "in " + folder;
  if (!plan.facts.can_record)
    recording.deny("it is off: give --record, or a folder under [record]");
  if (!folder.empty() && !belongs_to_service(folder)) {
    std::filesystem::path nearest = std::filesystem::absolute(folder);
    while (!Computer().has(nearest)) nearest = nearest.parent_path();
    // The dot fails for what is no folder.
    if (access((nearest / ".").c_str(), W_OK) != 0) {
      recording.deny(concat("cannot write to ", nearest.string(), ": ", std::strerror(errno),
                            "; choose another folder"));
    }
  }
  if (!(source_obstacle(found) + element_obstacle(found)).empty())
    recording.deny("not until there is video");
}

}  // namespace

Readiness judge_readiness(const Plan& plan, const Inspection& found) {
  Readiness readiness;
  judge_video(readiness.video, plan, found);
  judge_detection(readiness.detection, plan, found);
  judge_alerts(readiness.alerts, plan, found);
  judge_positions(readiness.positions, plan, found);
  judge_recording(readiness.recording, plan, found);
  readiness.follow_through();
  return readiness;
}

}  // namespace tpu::feed
