#include "app/drone-feed/flight/mavlink/take_off.h"

#include <utility>

namespace tpu::mavlink {

using namespace std::chrono_literals;

void TakeOff::note_disarmed(Time time) {
  *this = {};
  settled_ = time + 3s;
}

void TakeOff::correct(reading::Position& position, Time time, bool may_mend_home) {
  constexpr double kLeastMove = 0.5;
  constexpr auto kMoment = 2s, kShortestStopover = 20s;
  if (!position.has_height) return last_.reset();
  const auto last = std::exchange(last_, Heights{time, position.height, position.altitude});
  if (last && last->time > settled_) {
    const double rise = position.altitude - last->above_sea;
    const double seeming_rise = position.height - last->above_home;
    const double move = std::abs(rise - seeming_rise) < kLeastMove ? 0 : rise - seeming_rise;
    // If it is the altitude that has stepped, the height is still good.
    if (time - last->time > kShortestStopover) {
      unexplained_ += move;
    } else if (time - last->time > kMoment || std::abs(seeming_rise) > std::abs(rise)) {
      home_ += move;
    }
  }
  position.height += home_;
  position.height_doubt = std::hypot(unexplained_, may_mend_home ? home_ : 0);
}

}  // namespace tpu::mavlink
