#pragma once

#include <optional>
#include <vector>

#include "driver/model/package.h"

namespace tpu {

/// Hints refer to the tensors by position, and bring their own instructions and parameters.
struct ExecutableSpec {
  std::vector<Hint> hints;
  std::vector<Tensor> inputs, outputs;
  uint32_t scratch_bytes = 0;
};

bool chip_takes(DataType type);
/// The sizes of the buffers that hints refer to. Outputs are laid out as the chip's 4 x 4 tiles
/// give them, with channels padded to a multiple of four.
uint32_t padded_input_bytes(const Tensor& tensor);
uint32_t padded_output_bytes(const Tensor& tensor);

/// A package in the Edge TPU compiler's format.
Bytes write_package(const ExecutableSpec& inference, const std::optional<ExecutableSpec>& caching,
                    uint64_t token);

}  // namespace tpu
