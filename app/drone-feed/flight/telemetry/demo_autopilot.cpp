#include "app/drone-feed/flight/telemetry/demo_autopilot.h"

#include <cmath>

#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/flight/telemetry/telemetry.h"
#include "plugins/vision/demo/course.h"

namespace tpu::feed {
namespace {

constexpr uint32_t kDemoSeed = 1;  // tpudemosrc's default
constexpr double kDemoAltitude = 1190;

}  // namespace

bool flies_demo(const SourceFacts& footage, const FlightSettings& flight) {
  return footage.is_demo && !flight.has_telemetry();
}

ViewSettings demo_view(const SourceFacts& footage, ViewSettings own) {
  if (!own.has_aim()) own.pitch_degrees = 0;
  if (own.has_lens()) return own;
  const double focal = vision::demo::focal_length(footage.width, footage.height);
  ViewSettings view{.hfov_degrees = 2 * std::atan(footage.width / 2.0 / focal) / vision::kDegree,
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
  const vision::Place place = moved(kDemoOrigin, {now.north, now.east});
  return {reading::Position{
              .place = place,
              .height = now.altitude,
              .altitude = kDemoAltitude + now.altitude,
              .velocity = {(next.north - now.north) / kMoment, (next.east - now.east) / kMoment,
                           (now.altitude - next.altitude) / kMoment}},
          reading::Attitude{{.roll = std::atan2(-now.right.y, now.up.y) / kDegree,
                             .pitch = std::asin(now.forward.y) / kDegree,
                             .yaw = std::atan2(now.forward.x, now.forward.z) / kDegree}},
          reading::Gps{.has_fix = true, .satellites = 18, .accuracy = 0.5},
          reading::Terrain{
              .place = place, .altitude = kDemoAltitude, .clearance = now.altitude, .spacing = 1},
          reading::Landed{}};
}

template <>
void plan_part<"demo autopilot">(Plan& plan, Frames& frames, Telemetry& telemetry) {
  const SourceFacts& footage = plan.facts.footage;
  const bool is_needed = plan.facts.needs_telemetry || plan.facts.can_record;
  if (!is_needed || !flies_demo(footage, FlightSettings::of(plan.settings))) return;
  // tpudemosrc numbers its frames, those that it skips included.
  const auto fly = [&, fps = footage.fps](const Frame& frame) {
    const double seconds = static_cast<double>(GST_BUFFER_OFFSET(frame.buffer.get())) / fps;
    for (const reading::Reading& one : demo_readings(seconds)) telemetry.add(frame.time(), one);
  };
  plan.hooks.emplace_back([&, fly] { return frames.clean.subscribe(fly); });
}

}  // namespace tpu::feed
