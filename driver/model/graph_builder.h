#pragma once

#include <deque>
#include <string>
#include <vector>

#include "tpuinfer/graph.h"

namespace tpu {

inline Quantization per_tensor(float scale, int32_t zero_point) { return {{scale}, {zero_point}}; }

/// Puts a graph together, and owns its constants. The adders return the new tensor's index.
class GraphBuilder {
 public:
  int add_tensor(std::string name, DataType type, Shape shape, Quantization quantization = {});
  int add_input(std::string name, DataType type, Shape shape, Quantization quantization = {});
  int add_constant(std::string name, DataType type, Shape shape, ByteView data,
                   Quantization quantization = {});
  /// The reference is for setting further fields, and lasts until the next operator is added.
  Operator& add_operator(OpCode code, std::vector<int> inputs, std::vector<int> outputs,
                         const OperatorOptions& options = {});
  void mark_output(int tensor) { graph_.outputs.push_back(tensor); }

  const Graph& graph() const { return graph_; }

 private:
  Graph graph_;
  std::deque<Bytes> constants_;
};

}  // namespace tpu
