#pragma once

#include <vector>

#include "driver/cpu/node.h"

namespace tpu::cpu {

/// An operator of the graph, or one that stands for several.
struct Task {
  Operator op;
  /// Set if the operator's own kernel is not the one to use.
  std::function<Step(const Node&)> prepare;
  /// It has been checked, and may be left out if nothing reads its output.
  bool optional = false;
};

/// An executor's own copy of its part of a graph, which it may rewrite.
struct Program {
  std::vector<Operand> operands;  // indexed as the graph's tensors are
  std::vector<Task> tasks;
  std::vector<int> inputs, results;
};

}  // namespace tpu::cpu
