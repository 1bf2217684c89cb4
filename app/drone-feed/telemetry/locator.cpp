#include "app/drone-feed/telemetry/locator.h"

#include <cmath>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/base/loop.h"
#include "tpuinfer/file.h"

namespace tpu::feed {
namespace {

constexpr size_t kLargestCalibration = 4 << 20;
/// Seconds over which the camera's rate of turn is measured.
constexpr double kSpinInterval = 0.1;

/// What an aircraft may do unseen between two readings.
constexpr double kUnseenAcceleration = 3, kUnseenDegreesPerSecond = 5;
/// A receiver's own figure leaves out its slow drift.
constexpr double kErrorPerStatedMetre = 1.5;
constexpr double kErrorPerDilution = 2;

}  // namespace

Locator::Locator(const ViewSettings& settings) : settings_(settings) {
  if (settings.calibration.empty()) return;
  calibration_ = vision::parse_calibration(
      read_file(settings.calibration, "calibration", kLargestCalibration), settings.calibration);
  if (!calibration_->warning.empty()) warn(calibration_->warning);
}

vision::OrReason<vision::Lens> Locator::lens(int width, int height) const {
  using Answer = vision::OrReason<vision::Lens>;
  if (!settings_.has_lens()) return Answer("no lens is given under [view]");
  if (!calibration_) return vision::Lens::with_field_of_view(settings_.hfov_degrees);
  if (const auto fitted = calibration_->lens_for(width, height)) return *fitted;
  warn(settings_.calibration, " does not suit frames of ", width, 'x', height,
       ", so nothing gets a position. ",
       calibration_->width > 0 ? "Calibrate with pictures of that shape, in the same camera mode"
                               : "Add to it the image_width and image_height that it was made at");
  return Answer("the calibration does not suit the frame's size");
}

std::optional<vision::Rotation> Locator::rotation(const Aircraft& aircraft) const {
  if (!aircraft.attitude || (settings_.gimbal && !aircraft.gimbal)) return std::nullopt;
  vision::Angles carrier = aircraft.attitude->angles;
  if (settings_.gimbal) {
    const double heading = aircraft.gimbal->yaw_from_north ? 0 : carrier.yaw;
    carrier = aircraft.gimbal->angles;
    carrier.yaw += heading;
  }
  return vision::Rotation::of(carrier) *
         vision::Rotation::of(
             {settings_.roll_degrees, settings_.pitch_degrees, settings_.yaw_degrees});
}

vision::Uncertainty Locator::uncertainty(const Aircraft& aircraft) const {
  const reading::Gps gps = aircraft.gps.value_or(reading::Gps{});
  const double receiver = gps.accuracy ? *gps.accuracy * kErrorPerStatedMetre
                                       : gps.dilution.value_or(1) * kErrorPerDilution;
  const vision::Direction& velocity = aircraft.position->velocity;
  const double trail = std::hypot(velocity.forward, velocity.right) * gps.lag;
  const double swerve = kUnseenAcceleration * aircraft.position_gap * aircraft.position_gap / 2;
  const double turn = kUnseenDegreesPerSecond * aircraft.attitude_gap;
  return {.place_metres = std::hypot(receiver, trail, swerve),
          .height_metres = settings_.height_error_metres,
          .heading_degrees = std::hypot(settings_.heading_error_degrees, turn),
          .tilt_degrees = std::hypot(vision::Uncertainty().tilt_degrees, turn)};
}

vision::OrReason<vision::GroundView> Locator::view(const Telemetry& telemetry, Telemetry::Time time,
                                                   FrameShape shape) const {
  using Answer = vision::OrReason<vision::GroundView>;
  const Nanoseconds latency = from_seconds(settings_.latency_ms / 1000);
  const Aircraft aircraft = telemetry.at(time, latency);
  if (!aircraft.problem.empty()) return Answer(aircraft.problem);
  const auto fitted = lens(shape.width, shape.height);
  if (!fitted) return Answer(fitted.reason);
  const auto now = rotation(aircraft);
  if (!now) return Answer("the gimbal does not report its angles");
  const auto before = rotation(telemetry.at(time, latency + from_seconds(kSpinInterval)));
  const vision::Direction turn = (*now * before.value_or(*now).inverse()).turn();
  return vision::GroundView{
      .lens = *fitted,
      .aspect = shape.pixel_aspect * shape.width / shape.height,
      .viewpoint = {.place = aircraft.position->place,
                    .height = aircraft.position->height,
                    .rotation = *now,
                    .velocity = aircraft.position->velocity,
                    .spin = {turn.forward / kSpinInterval, turn.right / kSpinInterval,
                             turn.down / kSpinInterval}},
      .uncertainty = uncertainty(aircraft)};
}

Vantage Locator::at(const Telemetry& telemetry, Telemetry::Time time, FrameShape shape) const {
  const Aircraft aircraft = telemetry.at(time);
  return {view(telemetry, time, shape), aircraft.position, aircraft.utc};
}

void warn_of_missing_view(const Settings& settings) {
  if (settings.view.has_lens()) return;
  warn(
      "nothing will have a position, as the camera is not described. Under [view] in the "
      "configuration file, give hfov_degrees or calibration, and pitch_degrees, which is -90 for "
      "a camera that looks straight down");
}

}  // namespace tpu::feed
