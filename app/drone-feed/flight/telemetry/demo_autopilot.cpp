#include "app/drone-feed/flight/telemetry/demo_autopilot.h"

#include <cmath>

#include "app/drone-feed/outputs/output.h"
#include "plugins/vision/demo/course.h"

namespace tpu::feed {
namespace {

constexpr uint32_t kDemoSeed = 1;  // tpudemosrc's default
constexpr double kDemoAltitude = 1190;

class DemoAutopilot final : public Output {
 public:
  DemoAutopilot(Telemetry& telemetry, int fps) : telemetry_(telemetry), fps_(fps) {}

  // tpudemosrc numbers its frames, those that it skips included.
  void take_picture(const Frame& frame) override {
    const double seconds = static_cast<double>(GST_BUFFER_OFFSET(frame.buffer.get())) / fps_;
    for (const reading::Reading& one : demo_readings(seconds)) telemetry_.add(frame.time(), one);
  }

 private:
  Telemetry& telemetry_;
  int fps_;
};

}  // namespace

bool flies_demo(const Settings& settings) {
  return settings.source.kind() == SourceKind::kDemo && settings.mavlink.links() == 0 &&
         settings.msp.serial.empty() && settings.telemetry.file.empty();
}

ViewSettings demo_view(const Settings& settings) {
  if (ViewSettings own = settings.view; own.has_lens()) {
    if (!own.has_aim()) own.pitch_degrees = 0;
    return own;
  }
  const CameraSettings& camera = settings.camera;
  const double focal = vision::demo::focal_length(camera.width, camera.height);
  ViewSettings view{.hfov_degrees = 2 * std::atan(camera.width / 2.0 / focal) / vision::kDegree,
                    .pitch_degrees = 0};
  view.height_error_metres = 0.2;  // as from a rangefinder, which a flight this low would need
  return view;
}

std::vector<reading::Reading> demo_readings(double seconds) {
  using vision::kDegree;
  constexpr double kMoment = 0.01;
  const vision::demo::Course course(kDemoSeed);
  const vision::demo::Camera now = course.camera_at(seconds);
  const vision::demo::Camera next = course.camera_at(seconds + kMoment);
  return {reading::Position{
              .place = moved(kDemoOrigin, {now.north, now.east}),
              .height = now.altitude,
              .altitude = kDemoAltitude + now.altitude,
              .velocity = {(next.north - now.north) / kMoment, (next.east - now.east) / kMoment,
                           (now.altitude - next.altitude) / kMoment}},
          reading::Attitude{{.roll = std::atan2(-now.right.y, now.up.y) / kDegree,
                             .pitch = std::asin(now.forward.y) / kDegree,
                             .yaw = std::atan2(now.forward.x, now.forward.z) / kDegree}},
          reading::Gps{.has_fix = true, .satellites = 18, .accuracy = 0.5}};
}

std::optional<OutputPlan> plan_demo_autopilot(const Settings& settings) {
  if (!flies_demo(settings) || !(settings.sightings.is_on() || settings.web.listen))
    return std::nullopt;
  return OutputPlan{.name = "the demo's telemetry",
                    .open = [fps = settings.camera.fps](OutputHost& host) {
                      return std::make_unique<DemoAutopilot>(host.telemetry(), fps);
                    }};
}

}  // namespace tpu::feed
