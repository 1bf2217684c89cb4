#pragma once

#include <memory>
#include <string_view>

#include "plugins/vision/frame/frame.h"
#include "plugins/vision/result.h"

namespace tpu::vision {

/// Draws on frames of one format, with opaque writes to the pixels that it needs and no others.
class Overlay {
 public:
  explicit Overlay(const FrameFormat& format);
  Overlay(Overlay&&) noexcept;
  Overlay& operator=(Overlay&&) noexcept;
  ~Overlay();

  /// Boxes, skeletons, classes or a mask; and a badge if the result is from a simulated Coral.
  void draw(const Frame& frame, const Result& result);
  /// One line along the bottom, inside analogue video's safe area.
  void draw_status(const Frame& frame, std::string_view text);
  /// Large text in the middle, such as "NO SIGNAL".
  void draw_notice(const Frame& frame, std::string_view text);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tpu::vision
