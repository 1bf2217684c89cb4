#pragma once

#include "app/drone-feed/flight/telemetry/locator.h"
#include "app/drone-feed/search/logbook.h"
#include "app/drone-feed/search/searched_ground.h"

namespace tpu::feed {

/// Enters a run's path in its logbook, and the ground that it searched.
class Plotter {
 public:
  explicit Plotter(Logbook& logbook) : logbook_(logbook) {}

  void note_searched(const vision::GroundView& view, const vision::Shown& shown) {
    unentered_.add(searched_.add(searched_ground(view, shown)).strips());
  }

  void note_frame(Nanoseconds frame_time, UtcTime time, const Vantage& vantage) {
    if (abs(frame_time - entered_at_) >= kInterval) {
      entered_at_ = frame_time;
      enter_searched();
    }
    if (!vantage.position) return;
    PathPoint point{time, vantage.position->place, vantage.position->height,
                    vantage.position->altitude};
    if (last_point_ && (abs(time - last_point_->time) < kInterval ||
                        step_between(last_point_->place, point.place).length() < kLeastMetres)) {
      return;
    }
    last_point_ = point;
    if (vantage.view) point.in_view = vantage.view->footprint();
    logbook_.add(std::move(point));
  }

  void enter_searched() { logbook_.add(std::exchange(unentered_, {}).strips()); }

 private:
  static constexpr std::chrono::seconds kInterval{1};
  static constexpr double kLeastMetres = 2;

  Logbook& logbook_;
  std::optional<PathPoint> last_point_;
  Coverage searched_, unentered_;
  Nanoseconds entered_at_{0};
};

}  // namespace tpu::feed
