#pragma once

#include <set>

#include "app/drone-feed/flight/mavlink/readings.h"

namespace tpu::mavlink {

/// Picks one gimbal and one camera among an aircraft's, and learns what the gimbal counts from.
class Payload {
 public:
  using Time = std::chrono::nanoseconds;

  /// With `gimbal_id` 0 it takes the lowest.
  explicit Payload(uint8_t gimbal_id) : wanted_(gimbal_id) {}

  /// Whether the report, in a message of that id, is of the chosen gimbal or camera.
  bool takes_gimbal(uint32_t message, uint8_t device);
  bool takes_camera(uint8_t device);
  /// Those that speak the newest kind of message that has come.
  const std::set<uint8_t>& gimbals() const { return gimbals_; }

  /// ArduPilot reports a servo gimbal against the airframe, with the same flags as any other. Its
  /// angles then move against the airframe's, where another's hold still.
  reading::Gimbal::Frame frame_of(const reading::Gimbal& gimbal, const vision::Angles& airframe,
                                  Time time);

 private:
  struct Pitches {
    Time time;
    double gimbal, airframe;
  };

  uint8_t wanted_;
  uint32_t message_ = 0, wanted_message_ = 0;
  std::set<uint8_t> gimbals_, cameras_;
  std::optional<Pitches> last_;
  int servo_votes_ = 0;  // less those against
};

}  // namespace tpu::mavlink
