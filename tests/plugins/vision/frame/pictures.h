#pragma once

#include <array>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "plugins/vision/frame/frame.h"

namespace tpu::test {

std::vector<vision::PixelFormat> all_pixel_formats();

/// An RGB picture with a photograph's mix of smooth shades, sharp coloured edges and grain.
cv::Mat make_scene(int width, int height, int seed = 1);

/// A frame that owns its planes. Each ends at its last pixel, so that a sanitizer sees any overrun.
/// It knows the formats by itself, and shares no table with the code under test.
class TestFrame {
 public:
  static constexpr uint8_t kFiller = 0xA5;  // in the padding and the x channel

  /// The format's size is taken from the picture. `padding` bytes lie between rows.
  TestFrame(const cv::Mat& rgb, vision::FrameFormat format, int padding = 0);
  TestFrame(const TestFrame&) = delete;
  TestFrame& operator=(const TestFrame&) = delete;

  const vision::Frame& frame() const { return frame_; }
  const vision::FrameFormat& format() const { return frame_.format; }
  std::array<std::vector<uint8_t>, 3>& planes() { return planes_; }
  /// By OpenCV's own conversion for limited-range BT.601 4:2:0, else by the standards' formulas.
  cv::Mat to_rgb() const;
  /// Whether every byte that is no colour sample is still kFiller.
  bool filler_intact() const;

 private:
  uint8_t& sample(int channel, int x, int y) const;

  vision::Frame frame_;
  std::array<std::vector<uint8_t>, 3> planes_;
};

}  // namespace tpu::test
