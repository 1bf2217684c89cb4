// Which operators of a plain model the template runs on the chip, and whether they are the same.
#pragma once

#include <string>
#include <vector>

#include "driver/model/graft/graft.h"

namespace tpu::graft {

/// One operator, in the template's twin and in the new model.
struct ChipOperator {
  const Operator* twin;
  const Operator* plain;
};

struct ChipPart {
  const Operator* compiled = nullptr;   // the template's Edge TPU operator
  std::vector<int> inputs, outputs;     // its tensors, in the new model
  std::vector<ChipOperator> operators;  // in running order
};

/// Throws Error unless the two plain models differ, on the chip, in weights and biases alone.
ChipPart match_chip_part(const Model& plain, const Template& base);

/// The first tensor of that name, or kNoTensor.
int tensor_named(const Graph& graph, const std::string& name);
/// "layer 12 (CONV_2D 'name')", for messages.
std::string layer_name(const Graph& graph, const Operator& op);

}  // namespace tpu::graft
