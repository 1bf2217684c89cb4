// The host operators. Each function checks a node, plans it, and returns the step that runs it.
#pragma once

#include "driver/cpu/node.h"

namespace tpu::cpu {

/// Any operator. The step is empty if there is nothing to do.
Step prepare(const Node& node);
/// Whether the operator's output is its first input's bytes under another shape.
bool only_reshapes(OpCode code);

// convolution.cpp, depthwise.cpp, pooling.cpp
Step prepare_convolution(const Node& node);
Step prepare_transpose_convolution(const Node& node);
Step prepare_fully_connected(const Node& node);
Step prepare_depthwise(const Node& node);
Step prepare_pooling(const Node& node);

// binary.cpp, unary.cpp
Step prepare_binary(const Node& node);
Step prepare_comparison(const Node& node);
Step prepare_select(const Node& node);
Step prepare_unary(const Node& node);

// softmax.cpp
Step prepare_softmax(const Node& node);
Step prepare_log_softmax(const Node& node);
Step prepare_l2_normalization(const Node& node);

// joining.cpp
Step prepare_reshape(const Node& node);
Step prepare_join(const Node& node);
Step prepare_unpack(const Node& node);
Step prepare_split(const Node& node);
Step prepare_split_v(const Node& node);

// detection.cpp
Step prepare_detection(const Node& node);

}  // namespace tpu::cpu
