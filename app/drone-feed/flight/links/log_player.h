#pragma once

#include <fstream>

#include "app/drone-feed/base/loop.h"
#include "app/drone-feed/flight/flight_settings.h"
#include "app/drone-feed/flight/mavlink/log_file.h"
#include "app/drone-feed/flight/mavlink/own_log.h"
#include "app/drone-feed/flight/mavlink/vehicle.h"

namespace tpu::feed {

/// Plays a ground station's log or a segment's into a handler, with times that count from the
/// video's start. It throws Error.
class LogPlayer {
 public:
  LogPlayer(const TelemetrySettings& log, mavlink::Vehicle::Choice choice,
            const reading::Handler& on_reading);

  void play_until(Nanoseconds time);

  const mavlink::LogSummary& summary() const { return reader_.summary(); }
  const mavlink::Vehicle& vehicle() const { return vehicle_; }
  /// If it has proved to be a segment's.
  const std::optional<mavlink::OwnLogReader>& own() const { return own_; }

 private:
  [[noreturn]] void give_up() const;

  std::string name_;
  std::ifstream file_;
  mavlink::LogReader reader_{file_};
  reading::Handler on_reading_;
  mavlink::Vehicle vehicle_;
  std::optional<mavlink::OwnLogReader> own_;
  bool has_begun_ = false;
  Nanoseconds reached_ = Nanoseconds::min();
};

/// The aircraft and the gimbal that the settings ask for.
mavlink::Vehicle::Choice choice_of(const FlightSettings& settings);

}  // namespace tpu::feed
