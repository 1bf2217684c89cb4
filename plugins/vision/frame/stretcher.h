#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace tpu::vision {

/// Borrowed pixels of 16-bit grey.
struct DeepFrame {
  const uint8_t* pixels = nullptr;
  ptrdiff_t stride = 0;  // in bytes
  int width = 0, height = 0;
  bool big_endian = false;
};

/// Makes 8-bit grey of 16-bit grey. A thermal camera's counts fill so little of their range that
/// their top byte is flat, so they are stretched. An ordinary picture is only rounded.
class Stretcher {
 public:
  /// For each frame of a video in turn, as the stretch follows the scene slowly.
  void convert(const DeepFrame& from, uint8_t* to, ptrdiff_t to_stride);

 private:
  /// The counts that become black and white.
  struct Window {
    float low, high;
  };

  void take_samples(const DeepFrame& frame);
  float quantile(float share);
  void follow_samples();

  std::vector<uint16_t> samples_;
  std::optional<Window> window_;  // none for an ordinary picture
};

}  // namespace tpu::vision
