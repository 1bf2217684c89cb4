#pragma once

#include "app/drone-feed/flight/mavlink/component.h"
#include "app/drone-feed/flight/mavlink/messages.h"

namespace tpu::mavlink {

/// MAVLink's camera protocol: it can be discovered, records, and takes photos.
class Camera {
 public:
  struct Actions {
    std::function<CameraState()> describe;
    std::function<void(bool)> record;
    /// Keeps the present view, and says whether that worked.
    std::function<bool()> mark;
  };

  Camera(Component& component, Actions actions)
      : component_(component), actions_(std::move(actions)) {}

  /// Answers the packet, if it is a command to us.
  void handle(const Packet& packet);

 private:
  void answer(const Command& command, Address asker);
  CommandResult obey(const Command& command, const CameraState& state);
  CommandResult take_photo(float number);

  Component& component_;
  Actions actions_;
  bool wants_video_mode_ = false;
  int32_t photos_ = 0;
  float last_photo_number_ = 0;
};

}  // namespace tpu::mavlink
