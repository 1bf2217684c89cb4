#pragma once

#include <array>
#include <cstdint>

#include "plugins/vision/frame/scaler.h"

namespace tpu::vision {

/// Stores rows of 8-bit pixels as a tensor's elements.
class TensorWriter {
 public:
  /// A row's pixels have `row_channels` bytes: one, or as many as the tensor has channels.
  /// `levels` gives the value p of each byte. Throws Error for a type that cannot hold a picture.
  TensorWriter(const TensorFormat& format, int row_channels,
               const std::array<uint8_t, 256>& levels);

  size_t tensor_bytes() const;
  /// Where a row is best made: in the tensor if it can be finished in place, else in `spare`.
  uint8_t* row_buffer(uint8_t* tensor, int x, int y, uint8_t* spare) const;
  /// Stores `count` pixels, made at row_buffer(), from column `x` of row `y`.
  void write(const uint8_t* row, int x, int y, int count, uint8_t* tensor) const;
  /// Stores the border's grey in `count` pixels, which may run on over several rows.
  void write_border(int x, int y, int count, uint8_t* tensor) const;

 private:
  enum class Method { kAsMade, kFlipTopBit, kLookUp };

  Method choose_method() const;
  size_t byte_offset(int x, int y, int channel) const;
  void look_up(const uint8_t* row, int row_step, const uint32_t* table, int count,
               uint8_t* out) const;

  TensorFormat format_;
  int row_channels_;
  size_t element_size_;
  std::array<std::array<uint32_t, 256>, 3> tables_{};  // an element's bits, for each channel
  std::array<uint32_t, 3> border_{};
  bool border_is_one_byte_ = false;
  Method method_;
};

}  // namespace tpu::vision
