#pragma once

#include "app/drone-feed/flight/flight_settings.h"
#include "app/drone-feed/flight/telemetry/telemetry.h"
#include "plugins/vision/ground/calibration.h"
#include "plugins/vision/ground/ground_view.h"

namespace tpu::feed {

struct FrameShape {
  int width = 0, height = 0;
  double pixel_aspect = 1;  // a pixel's width over its height
};

/// What is known of the moment at which a frame was taken.
struct Vantage {
  /// What the frame saw of the ground. An aircraft that has landed has none.
  vision::OrReason<vision::GroundView> view;
  std::optional<reading::Position> position;  // of the aircraft
  std::optional<UtcTime> utc;
};

/// Decides where the camera was and how sure that is, or why it is not known.
class Locator {
 public:
  /// Reads the calibration, if there is one. Throws Error.
  explicit Locator(const ViewSettings& settings);
  /// With the calibration in hand.
  Locator(ViewSettings settings, std::optional<vision::Calibration> calibration)
      : settings_(std::move(settings)), calibration_(std::move(calibration)) {}

  const ViewSettings& settings() const { return settings_; }
  const std::optional<vision::Calibration>& calibration() const { return calibration_; }

  /// It allows for the camera's latency. A recording's own camera takes the place of this one.
  Vantage at(const Telemetry& telemetry, Telemetry::Time time, FrameShape shape) const;
  /// Which way the camera looks in flight, which takes no GPS. The height is 0 if it is not known.
  vision::OrReason<vision::GroundView> gaze(const Telemetry& telemetry, Telemetry::Time time,
                                            FrameShape shape) const;

  /// Gives the aircraft its `problem`, and takes away a position that cannot be trusted.
  static Aircraft judge(Aircraft aircraft);

 private:
  vision::OrReason<vision::GroundView> view(const Telemetry& telemetry, Telemetry::Time time,
                                            FrameShape shape) const;
  /// A view with its lens, its aspect and the camera's rotation.
  vision::OrReason<vision::GroundView> aim(const Aircraft& aircraft, FrameShape shape) const;
  /// A view with only its lens and its aspect.
  vision::OrReason<vision::GroundView> optics(FrameShape shape) const;
  reading::Gimbal::Frame frame_of(const reading::Gimbal& gimbal) const;
  std::optional<vision::Rotation> rotation(const Aircraft& aircraft) const;
  vision::Uncertainty uncertainty(const Aircraft& aircraft) const;

  ViewSettings settings_;
  std::optional<vision::Calibration> calibration_;
};

/// Says what to add, if [view] does not give both the lens and where it points.
void warn_of_missing_view(const ViewSettings& view);

}  // namespace tpu::feed
