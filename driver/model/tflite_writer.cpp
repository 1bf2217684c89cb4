#include "driver/model/tflite_writer.h"

#include <tflite_generated.h>

#include <algorithm>

#include "driver/model/custom_options.h"
#include "driver/model/operator_options.h"
#include "driver/model/tflite_reader.h"

namespace tpu {
namespace {

namespace tfl = schema::tflite;
using flatbuffers::Offset;

class Writer {
 public:
  explicit Writer(const Graph& graph) : graph_(graph) {}

  Bytes write(std::string_view description, ByteView metadata) {
    buffers_.push_back(tfl::CreateBuffer(builder_));  // buffer 0 is always empty
    std::vector<Offset<tfl::Tensor>> tensors;
    std::vector<Offset<tfl::Operator>> operators;
    tensors.reserve(graph_.tensors.size());
    operators.reserve(graph_.operators.size());
    for (const Tensor& tensor : graph_.tensors) tensors.push_back(write_tensor(tensor));
    for (const Operator& op : graph_.operators) operators.push_back(write_operator(op));
    const std::vector subgraphs = {tfl::CreateSubgraphDirect(builder_, &tensors, &graph_.inputs,
                                                             &graph_.outputs, &operators, "main")};
    std::vector<Offset<tfl::NamedBuffer>> named;
    if (!metadata.empty())
      named.push_back(tfl::CreateNamedBufferDirect(builder_, kMetadataName, add_buffer(metadata)));
    tfl::FinishModelBuffer(builder_,
                           tfl::CreateModelDirect(builder_, kTfliteVersion, &codes_, &subgraphs,
                                                  std::string(description).c_str(), &buffers_,
                                                  named.empty() ? nullptr : &named));
    return {builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize()};
  }

 private:
  uint32_t add_buffer(ByteView data) {
    constexpr size_t kConstantAlignment = 16;
    builder_.ForceVectorAlignment(data.size(), 1, kConstantAlignment);
    buffers_.push_back(
        tfl::CreateBuffer(builder_, builder_.CreateVector(data.data(), data.size())));
    return static_cast<uint32_t>(buffers_.size()) - 1;
  }

  Offset<tfl::Tensor> write_tensor(const Tensor& tensor) {
    const uint32_t buffer = tensor.constant() ? add_buffer(tensor.data) : 0;
    Offset<tfl::Quantization> quantization;
    if (tensor.quantized()) {
      const Quantization& given = tensor.quantization;
      const std::vector<int64_t> zero_points(given.zero_points.begin(), given.zero_points.end());
      quantization =
          tfl::CreateQuantizationDirect(builder_, &given.scales, &zero_points, given.axis);
    }
    return tfl::CreateTensorDirect(builder_, &tensor.shape, static_cast<int8_t>(tensor.type),
                                   buffer, tensor.name.c_str(), quantization);
  }

  uint32_t code_index(const Operator& op) {
    const auto index =
        static_cast<uint32_t>(std::ranges::find(code_names_, op.name()) - code_names_.begin());
    if (index == code_names_.size()) {
      const auto code = static_cast<int32_t>(op.code);
      const bool dilated = op.options.dilation_w != 1 || op.options.dilation_h != 1;
      code_names_.push_back(op.name());
      codes_.push_back(tfl::CreateOperatorCodeDirect(
          builder_, static_cast<int8_t>(std::min<int32_t>(code, INT8_MAX)),
          op.code == OpCode::kCustom ? op.custom_code.c_str() : nullptr, dilated ? 2 : 1, code));
    }
    return index;
  }

  Offset<tfl::Operator> write_operator(const Operator& op) {
    const uint32_t code = code_index(op);
    const WrittenOptions options = write_options(builder_, graph_, op);
    const Bytes custom = op.code == OpCode::kCustom ? write_custom_options(op) : Bytes();
    return tfl::CreateOperatorDirect(builder_, code, &op.inputs, &op.outputs, options.type,
                                     options.table, custom.empty() ? nullptr : &custom);
  }

  const Graph& graph_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset<tfl::Buffer>> buffers_;
  std::vector<Offset<tfl::OperatorCode>> codes_;
  std::vector<std::string> code_names_;
};

}  // namespace

Bytes write_tflite(const Graph& graph, std::string_view description, ByteView metadata) {
  return Writer(graph).write(description, metadata);
}

}  // namespace tpu
