#pragma once

#include <algorithm>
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
  bool takes_gimbal(uint32_t message, uint8_t device) {
    if (message > message_) gimbals_.clear();
    message_ = std::max(message_, message);
    if (message == message_) gimbals_.insert(device);
    if (!wanted_) return message == message_ && device == *gimbals_.begin();
    if (device == wanted_) wanted_message_ = std::max(wanted_message_, message);
    return device == wanted_ && message == wanted_message_;
  }

  // Cameras are taken to be in the order of their gimbals.
  bool takes_camera(uint8_t device) {
    cameras_.insert(device);
    const auto rank = [](const std::set<uint8_t>& all, uint8_t one) {
      return std::distance(all.begin(), all.lower_bound(one));
    };
    if (wanted_ && cameras_.contains(wanted_)) return device == wanted_;
    return rank(cameras_, device) == rank(gimbals_, wanted_);
  }

  /// Those that speak the newest kind of message that has come.
  const std::set<uint8_t>& gimbals() const { return gimbals_; }

  /// ArduPilot reports a servo gimbal against the airframe, with the same flags as any other. Its
  /// angles then move against the airframe's, where another's hold still.
  reading::Gimbal::Frame frame_of(const reading::Gimbal& gimbal, const vision::Angles& airframe,
                                  Time time) {
    using enum reading::Gimbal::Frame;
    constexpr double kLeastLean = 3, kLowestPitch = -89, kClose = 0.35;
    constexpr int kEnoughVotes = 3, kMostVotes = 10;
    const double pan =
        (gimbal.angles.yaw - (gimbal.yaw_from_north ? airframe.yaw : 0)) * vision::kDegree;
    const Pitches now{time, gimbal.angles.pitch,
                      airframe.pitch * std::cos(pan) - airframe.roll * std::sin(pan)};
    // A servo holds still too, when it is stowed or at its stop.
    const bool is_free = !gimbal.is_stowed && now.gimbal > kLowestPitch;
    if (!is_free || !last_ || abs(time - last_->time) > std::chrono::seconds(5)) {
      last_ = is_free ? std::optional(now) : std::nullopt;
    } else if (const double lean = now.airframe - last_->airframe; std::abs(lean) > kLeastLean) {
      const double share = (last_->gimbal - now.gimbal) / lean;
      const int vote = (std::abs(share - 1) < kClose) - (std::abs(share) < kClose);
      servo_votes_ = std::clamp(servo_votes_ + vote, -kMostVotes, kMostVotes);
      last_ = now;
    }
    return servo_votes_ >= kEnoughVotes ? kBody : servo_votes_ <= -kEnoughVotes ? kEarth : kEither;
  }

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
