#pragma once

#include "app/drone-feed/base/frames.h"

namespace tpu::feed {

/// A frame's way from the source to whatever draws on it.
struct Capture {
  /// A subscriber moves the frame out. With the only reference, it can draw without a copy.
  Channel<Frame> for_annotator, for_stand_in;
  std::atomic<uint64_t> count = 0;

  void send(Frame frame) {
    ++count;
    for_annotator.send(frame);
    if (frame.buffer) for_stand_in.send(frame);
  }
};

}  // namespace tpu::feed
