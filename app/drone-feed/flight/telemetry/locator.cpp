#include "app/drone-feed/flight/telemetry/locator.h"

#include <cmath>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/base/loop.h"
#include "app/drone-feed/flight/terrain/clearance.h"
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
/// Metres of drift that widen the radius. More withholds the position.
constexpr double kMostDrift = 15;
/// A calibration still holds at a zoom that is within this share of its own.
constexpr double kZoomSlack = 0.05;

using Sight = vision::OrReason<vision::GroundView>;

vision::Lens zoomed(const vision::GroundView& view, bool is_calibrated, double hfov_degrees) {
  const auto edge = view.lens.ray({1, 0.5}, view.aspect);
  const double own = edge ? 2 * std::acos(edge->forward) / vision::kDegree : 0;
  const bool holds = is_calibrated && std::abs(own / hfov_degrees - 1) < kZoomSlack;
  return holds ? view.lens : vision::Lens::with_field_of_view(hfov_degrees);
}

}  // namespace

Locator::Locator(const ViewSettings& settings) : settings_(settings) {
  if (settings.calibration.empty()) return;
  calibration_ = vision::parse_calibration(
      read_file(settings.calibration, "calibration", kLargestCalibration), settings.calibration);
  if (!calibration_->warning.empty()) warn(calibration_->warning);
}

Aircraft Locator::judge(Aircraft aircraft) {
  const auto unplaced = [&aircraft](std::string_view problem) {
    aircraft.position.reset();
    aircraft.problem = problem;
    return aircraft;
  };
  if (aircraft.is_crowded) return unplaced("the telemetry is of several aircraft");
  if (aircraft.gps ? !aircraft.gps->has_fix
                   : aircraft.attitude && !aircraft.had_position && !aircraft.position) {
    return unplaced("no GPS fix");
  }
  if (aircraft.position && aircraft.drift > kMostDrift) {
    return unplaced("the GPS position has jumped or drifted");
  }
  if (aircraft.is_landed) {
    aircraft.problem = "the aircraft is on the ground";
  } else if (!aircraft.position || !aircraft.attitude) {
    aircraft.problem =
        aircraft.had_position || aircraft.had_attitude ? "the telemetry is stale" : "no telemetry";
  } else if (!aircraft.position->has_height) {
    aircraft.problem = "the height is not known, as the autopilot has no home";
  } else if (aircraft.attitude->may_be_turned) {
    aircraft.problem = "a tailsitter's attitude is not known while it hovers";
  }
  // In both cases a flight controller may give the height above the sea.
  if (aircraft.position && (aircraft.is_landed || !aircraft.position->has_height)) {
    aircraft.position->height = 0;
  }
  return aircraft;
}

Sight Locator::optics(FrameShape shape) const {
  if (!settings_.has_lens()) return Sight("no lens is given under [view]");
  const auto [width, height, pixel_aspect] = shape;
  const double aspect = pixel_aspect * width / height;
  if (!calibration_)
    return vision::GroundView{vision::Lens::with_field_of_view(settings_.hfov_degrees), aspect};
  // It may have been made with such pixels as the frame's, which its two focal lengths then show,
  // or with square ones.
  if (const auto lens = calibration_->lens_for(width, height)) {
    const bool has_such_pixels = std::abs(lens->focal_y / lens->focal_x / pixel_aspect - 1) < 0.03;
    if (pixel_aspect == 1 || has_such_pixels)
      return vision::GroundView{*lens, 1.0 * width / height};
  }
  if (const auto lens =
          calibration_->lens_for(static_cast<int>(std::lround(aspect * height)), height)) {
    return vision::GroundView{*lens, aspect};
  }
  warn(settings_.calibration, " does not suit frames of ", width, 'x', height,
       pixel_aspect == 1 ? "" : " with pixels that are not square",
       ", so nothing gets a position. ",
       calibration_->width > 0 ? "Calibrate with pictures of that shape, in the same camera mode"
                               : "Add to it the image_width and image_height that it was made at");
  return Sight("the calibration does not suit the frame's size");
}

reading::Gimbal::Frame Locator::frame_of(const reading::Gimbal& gimbal) const {
  using enum reading::Gimbal::Frame;
  if (settings_.gimbal_frame.empty()) return gimbal.frame;
  return settings_.gimbal_frame == "body" ? kBody : kEarth;
}

std::optional<vision::Rotation> Locator::rotation(const Aircraft& aircraft) const {
  using vision::Rotation;
  if (!aircraft.attitude || (settings_.gimbal && !aircraft.gimbal)) return std::nullopt;
  const vision::Angles& airframe = aircraft.attitude->angles;
  Rotation carrier = Rotation::of(airframe);
  if (settings_.gimbal) {
    vision::Angles gimbal = aircraft.gimbal->angles;
    if (aircraft.gimbal->yaw_from_north) gimbal.yaw -= airframe.yaw;
    if (frame_of(*aircraft.gimbal) != reading::Gimbal::Frame::kBody) {
      carrier = Rotation::of({.yaw = airframe.yaw});
    }
    carrier = carrier * Rotation::of(gimbal);
  }
  const double pitch = std::isnan(settings_.pitch_degrees) ? 0 : settings_.pitch_degrees;
  return carrier * Rotation::of({settings_.roll_degrees, pitch, settings_.yaw_degrees});
}

vision::Uncertainty Locator::uncertainty(const Aircraft& aircraft) const {
  const reading::Gps gps = aircraft.gps.value_or(reading::Gps{});
  const double receiver = gps.accuracy ? *gps.accuracy * kErrorPerStatedMetre
                                       : gps.dilution.value_or(1) * kErrorPerDilution;
  const vision::Direction& velocity = aircraft.position->velocity;
  const double trail = std::hypot(velocity.forward, velocity.right) * gps.lag;
  const double swerve = kUnseenAcceleration * aircraft.position_gap * aircraft.position_gap / 2;
  const double turn = kUnseenDegreesPerSecond * aircraft.attitude_gap;
  // The two frames that a gimbal may count from differ by the airframe's lean.
  const bool may_lean =
      settings_.gimbal && frame_of(*aircraft.gimbal) == reading::Gimbal::Frame::kEither;
  const vision::Angles& airframe = aircraft.attitude->angles;
  const double lean = may_lean ? std::hypot(airframe.roll, airframe.pitch) : 0;
  return {
      .place_metres = std::hypot(std::hypot(receiver, trail, swerve), aircraft.drift),
      .height_metres = std::hypot(settings_.height_error_metres, aircraft.position->height_doubt),
      .heading_degrees = std::hypot(settings_.heading_error_degrees, turn),
      .tilt_degrees = std::hypot(vision::Uncertainty().tilt_degrees, turn, lean)};
}

Sight Locator::aim(const Aircraft& aircraft, FrameShape shape) const {
  Sight sight = optics(shape);
  if (!sight) return sight;
  if (!settings_.has_aim()) return Sight("no pitch_degrees is given under [view]");
  const auto now = rotation(aircraft);
  if (!now) return Sight("the gimbal does not report its angles");
  if (settings_.gimbal && aircraft.zoom) {
    sight->lens = zoomed(*sight, calibration_.has_value(), aircraft.zoom->hfov_degrees);
  }
  sight->viewpoint.rotation = *now;
  return sight;
}

Sight Locator::gaze(const Telemetry& telemetry, Telemetry::Time time, FrameShape shape) const {
  const Aircraft aircraft = telemetry.at(time, from_seconds(settings_.latency_ms / 1000));
  if (!aircraft.attitude || aircraft.attitude->may_be_turned || aircraft.is_landed ||
      aircraft.is_crowded) {
    return Sight(aircraft.problem);
  }
  Sight sight = aim(aircraft, shape);
  if (!sight || !aircraft.position) return sight;
  const Clearance clearance = aircraft.position->has_height ? clearance_of(aircraft) : Clearance{};
  sight->ground = clearance.ground;
  sight->viewpoint.place = aircraft.position->place;
  sight->viewpoint.height = std::max(0.0, clearance.metres);
  sight->viewpoint.velocity = aircraft.position->velocity;
  return sight;
}

Sight Locator::view(const Telemetry& telemetry, Telemetry::Time time, FrameShape shape) const {
  const Nanoseconds latency = from_seconds(settings_.latency_ms / 1000);
  const Aircraft aircraft = telemetry.at(time, latency);
  if (!aircraft.problem.empty()) return Sight(aircraft.problem);
  Sight sight = aim(aircraft, shape);
  if (!sight) return sight;
  const vision::Rotation now = sight->viewpoint.rotation;
  const auto before = rotation(telemetry.at(time, latency + from_seconds(kSpinInterval)));
  const vision::Direction turn = (now * before.value_or(now).inverse()).turn();
  const Clearance clearance = clearance_of(aircraft);
  sight->ground = clearance.ground;
  sight->viewpoint = {.place = aircraft.position->place,
                      .height = clearance.metres,
                      .rotation = now,
                      .velocity = aircraft.position->velocity,
                      .spin = {turn.forward / kSpinInterval, turn.right / kSpinInterval,
                               turn.down / kSpinInterval}};
  sight->uncertainty = uncertainty(aircraft);
  return sight;
}

Vantage Locator::at(const Telemetry& telemetry, Telemetry::Time time, FrameShape shape) const {
  const Aircraft aircraft = telemetry.at(time);
  const std::shared_ptr<const Locator> flown = telemetry.locator_at(time);
  return {(flown ? *flown : *this).view(telemetry, time, shape), aircraft.position, aircraft.utc};
}

void warn_of_missing_view(const ViewSettings& view) {
  if (view.has_lens() && view.has_aim()) return;
  warn(
      "nothing will have a position, as the camera is not fully described. Under [view] in the "
      "configuration file, give ",
      view.has_lens() ? "" : "hfov_degrees or calibration",
      view.has_lens() || view.has_aim() ? "" : ", and ",
      view.has_aim() ? ""
                     : "pitch_degrees, which is 0 for a camera that looks ahead and -90 for one "
                       "that looks straight down");
}

}  // namespace tpu::feed
