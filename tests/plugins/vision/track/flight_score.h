#pragma once

#include "plugins/vision/track/tracker.h"
#include "tests/plugins/vision/track/virtual_camera.h"

namespace tpu::test {

/// A simulated detector on a 30 fps camera. It reports the true boxes with each side a little off,
/// misses one in twenty, and gives another one in twenty only as a candidate.
struct Trial {
  Flight flight;
  double seconds = 8;
  int interval = 3;     // frames from one result to the next
  int delay = 3;        // frames by which each is late
  float error = 0.02F;  // of a side, as a share of the box
};

struct DrawnScore {
  double iou = 0;      // of each drawn box with its object; 0 for a box with none
  double covered = 0;  // the share of objects in view that have a box at IoU 0.5
  double jitter = 0;   // RMS change, from frame to frame, of a side's error, in frame sizes
  int switches = 0;    // times that an object in view changed its identity
};

struct FlightScore {
  DrawnScore raw;    // the latest result as it is
  DrawnScore blind;  // tracked, without camera motion
  DrawnScore tracked;
};

FlightScore fly(const World& world, const Trial& trial);

}  // namespace tpu::test
