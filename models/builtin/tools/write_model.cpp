// Writes a .tflite file from the JSON description of a graph on standard input: see export.py.
#include <iostream>
#include <nlohmann/json.hpp>

#include "driver/model/graph_builder.h"
#include "driver/model/tflite_writer.h"
#include "tpuinfer/file.h"

namespace {

using namespace tpu;
using nlohmann::json;

const std::map<std::string, DataType> kTypes = {
    {"uint8", DataType::kUint8}, {"int32", DataType::kInt32}, {"float32", DataType::kFloat32}};
const std::map<std::string, OpCode> kOperators = {{"CONV_2D", OpCode::kConv2D},
                                                  {"RESHAPE", OpCode::kReshape},
                                                  {"CONCATENATION", OpCode::kConcatenation},
                                                  {"LOGISTIC", OpCode::kLogistic},
                                                  {"CUSTOM", OpCode::kCustom}};

void add_tensor(GraphBuilder& builder, const json& tensor) {
  const std::string name = tensor.at("name");
  const DataType type = kTypes.at(tensor.at("type"));
  const Shape shape = tensor.at("shape");
  Quantization quantization;
  if (tensor.contains("scale")) quantization = per_tensor(tensor.at("scale"), tensor.at("zero"));

  if (tensor.contains("bytes")) {
    builder.add_constant(name, type, shape, tensor.at("bytes").get<Bytes>(), quantization);
  } else if (builder.graph().tensors.empty()) {
    builder.add_input(name, type, shape, quantization);
  } else {
    builder.add_tensor(name, type, shape, quantization);
  }
}

void add_operator(GraphBuilder& builder, const json& op) {
  const int stride = op.value("stride", 1);
  Operator& added = builder.add_operator(
      kOperators.at(op.at("code")), op.at("inputs"), op.at("outputs"),
      {.activation = op.value("relu", false) ? Activation::kRelu : Activation::kNone,
       .stride_w = stride,
       .stride_h = stride,
       .axis = op.value("axis", 0)});
  if (added.code != OpCode::kCustom) return;
  added.custom_code = op.at("custom_code");
  op.at("custom_options").get_to(added.custom_options);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: write_model OUTPUT.tflite < GRAPH.json\n";
    return 2;
  }
  const json graph = json::parse(std::cin);
  GraphBuilder builder;
  for (const json& tensor : graph.at("tensors")) add_tensor(builder, tensor);
  for (const json& op : graph.at("operators")) add_operator(builder, op);
  for (const int output : graph.at("outputs")) builder.mark_output(output);
  write_file(argv[1], write_tflite(builder.graph(), graph.at("description").get<std::string>()));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "write_model: " << error.what() << '\n';
  return 1;
}
