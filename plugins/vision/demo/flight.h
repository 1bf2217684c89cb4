// An endless FPV flight through racing gates, for trying everything without a camera.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "plugins/vision/frame/frame.h"
#include "plugins/vision/result.h"

namespace tpu::vision {

inline constexpr std::array<std::string_view, 3> kFlightLabels = {"gate", "pad", "cone"};

struct TrueObject {
  int class_id = 0;   // in kFlightLabels
  Box box;            // around all of it that is within the frame, hidden or not
  float showing = 0;  // the share of that which nothing hides
};

/// The seed decides the course, the land and the weather. A frame depends on the seed, the format
/// and the time alone, so frames can be rendered in any order.
class Flight {
 public:
  static constexpr int kLargestSide = 8192;

  /// Throws Error for a size that it cannot serve.
  Flight(uint32_t seed, const FrameFormat& format);
  ~Flight();

  /// Allocates nothing. Throws Error if the frame is not of the format.
  void render(double seconds, const Frame& frame);
  /// The gates, pads and cones in the frame that was rendered last, however small.
  std::vector<TrueObject> truth() const;

 private:
  class Scene;
  std::unique_ptr<Scene> scene_;
};

}  // namespace tpu::vision
