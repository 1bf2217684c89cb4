#include "driver/model/graph_builder.h"

#include "tpuinfer/error.h"

namespace tpu {

int GraphBuilder::add_tensor(std::string name, DataType type, Shape shape,
                             Quantization quantization) {
  graph_.tensors.push_back({std::move(name), type, std::move(shape), std::move(quantization)});
  return static_cast<int>(graph_.tensors.size()) - 1;
}

int GraphBuilder::add_input(std::string name, DataType type, Shape shape,
                            Quantization quantization) {
  return graph_.inputs.emplace_back(
      add_tensor(std::move(name), type, std::move(shape), std::move(quantization)));
}

int GraphBuilder::add_constant(std::string name, DataType type, Shape shape, ByteView data,
                               Quantization quantization) {
  const int index = add_tensor(std::move(name), type, std::move(shape), std::move(quantization));
  Tensor& tensor = graph_.tensors.back();
  if (data.size() != tensor.bytes())
    fail(ErrorCode::kInvalidArgument, "constant ", describe(tensor), " was given ", data.size(),
         " bytes");
  tensor.data = constants_.emplace_back(data.begin(), data.end());
  return index;
}

Operator& GraphBuilder::add_operator(OpCode code, std::vector<int> inputs, std::vector<int> outputs,
                                     const OperatorOptions& options) {
  graph_.operators.push_back({code, std::move(inputs), std::move(outputs), options});
  return graph_.operators.back();
}

}  // namespace tpu
