#include "tests/plugins/vision/decode/fixtures.h"

#include <minizip/zip.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "driver/model/tflite_writer.h"
#include "tests/support/scratch_folder.h"
#include "tpuinfer/file.h"

namespace tpu::test {
namespace {

template <class T>
Bytes store_as(const Tensor& tensor, const std::vector<float>& reals) {
  std::vector<T> elements;
  for (const float real : reals) {
    const double stored =
        std::round(real / tensor.scale()) + static_cast<float>(tensor.zero_point());
    elements.push_back(static_cast<T>(
        std::clamp<double>(stored, std::numeric_limits<T>::min(), std::numeric_limits<T>::max())));
  }
  const ByteView bytes = bytes_of(elements);
  return {bytes.begin(), bytes.end()};
}

/// Pieces of `length` bytes, padded to a multiple of 4 and more, in tiles of 5 from last to first.
std::pair<Bytes, Layout> put_on_wire(const Tensor& tensor, const Bytes& bytes, uint32_t length) {
  constexpr uint32_t kTile = 5;
  const uint32_t stride = length / 4 * 4 + 4, pieces = bytes.size() / length;
  const uint8_t flip = tensor.type == DataType::kInt8 ? 0x80 : 0;
  Bytes wire;
  Layout layout{.flipped_width = flip ? 1U : 0U};
  for (uint32_t end = pieces; end > 0; end -= std::min(end, kTile)) {
    const uint32_t first = end - std::min(end, kTile);
    layout.runs.push_back(
        {static_cast<uint32_t>(wire.size()), first * length, length, end - first, stride});
    for (uint32_t piece = first; piece < end; ++piece) {
      for (uint32_t i = 0; i < length; ++i) wire.push_back(bytes[piece * length + i] ^ flip);
      wire.insert(wire.end(), stride - length, 0xFF);  // a perfect score, if it were read
    }
  }
  return {wire, layout};
}

}  // namespace

ByteView view_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

Bytes with_archive(ByteView before, const Files& files, bool deflate) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder / "archive";
  write_file(path, before);
  zipFile archive = zipOpen(path.c_str(), APPEND_STATUS_CREATEAFTER);
  for (const auto& [name, content] : files) {
    zipOpenNewFileInZip(archive, name.c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr,
                        deflate ? Z_DEFLATED : 0, deflate ? 1 : 0);
    zipWriteInFileInZip(archive, content.data(), content.size());
    zipCloseFileInZip(archive);
  }
  zipClose(archive, nullptr);
  return read_file(path, "archive", size_t{1} << 28);
}

Bytes encode(const Tensor& tensor, const std::vector<float>& reals) {
  switch (tensor.type) {
    case DataType::kUint8:
      return store_as<uint8_t>(tensor, reals);
    case DataType::kInt8:
      return store_as<int8_t>(tensor, reals);
    case DataType::kInt16:
      return store_as<int16_t>(tensor, reals);
    case DataType::kInt32:
      return store_as<int32_t>(tensor, reals);
    case DataType::kInt64:
      return store_as<int64_t>(tensor, reals);
    default:
      return {bytes_of(reals).begin(), bytes_of(reals).end()};
  }
}

Port picture(int width, int height) {
  return {{1, height, width, 3}, DataType::kUint8, per_tensor(1.0F / 255, 0)};
}

GraphBuilder opaque_graph(const Port& input, const std::vector<Port>& outputs,
                          std::string_view op) {
  GraphBuilder builder;
  const int image = builder.add_input("", input.type, input.shape, input.quantization);
  for (const Port& port : outputs)
    builder.mark_output(builder.add_tensor("", port.type, port.shape, port.quantization));
  Operator& body = builder.add_operator(OpCode::kCustom, {image}, builder.graph().outputs);
  body.custom_code = op;
  // The reader sizes the outputs of the operators that it knows by these.
  body.custom_options = {{"max_detections", 4}, {"max_classes_per_detection", 1}};
  return builder;
}

int apply(GraphBuilder& builder, OpCode code, std::vector<int> inputs, const Port& output,
          const OperatorOptions& options) {
  const int result = builder.add_tensor("", output.type, output.shape, output.quantization);
  builder.add_operator(code, std::move(inputs), {result}, options);
  return result;
}

ModelPtr model_of(const GraphBuilder& builder, const std::vector<int>& outputs,
                  const Files& archive) {
  Graph graph = builder.graph();
  if (!outputs.empty()) graph.outputs = outputs;
  const Bytes bytes = write_tflite(graph, "");
  return Model::from_bytes(archive.empty() ? bytes : with_archive(bytes, archive), "model.tflite");
}

Bench::Bench(ModelPtr model, vision::AnalyzerOptions options, const std::string& labels)
    : model_(std::move(model)) {
  const ScratchFolder folder;
  if (!labels.empty()) write_file(options.labels_file = folder / "labels.txt", view_of(labels));
  analyzer_ = std::make_unique<vision::Analyzer>(*model_, options);
}

bool Bench::warns(std::string_view words) const {
  return std::any_of(
      told().warnings.begin(), told().warnings.end(),
      [&](const std::string& warning) { return warning.find(words) != std::string::npos; });
}

vision::Result Bench::decode(const std::vector<std::vector<float>>& outputs,
                             const vision::DecodeSettings& settings,
                             const vision::Placement& placement) {
  const Graph& graph = model_->graph();
  for (size_t i = 0; i < outputs.size(); ++i)
    tensors_[graph.outputs[i]] = encode(graph.output(i), outputs[i]);
  return analyzer_->decode(*this, placement, settings);
}

ChipOutputs::ChipOutputs(const Graph& graph, const std::vector<Bytes>& chip_outputs, Wire wire) {
  const Operator* chip = nullptr;
  std::vector<int> after;
  for (const Operator& op : graph.operators) {
    if (chip) after.push_back(static_cast<int>(&op - graph.operators.data()));
    if (op.is_custom(kEdgeTpuOp)) chip = &op;
  }
  executor_ = std::make_unique<cpu::Executor>(graph, after, graph.outputs, Kernels::kReference);
  for (size_t i = 0; i < chip_outputs.size(); ++i) {
    const int index = chip->outputs[i];
    const Tensor& tensor = graph.tensors[index];
    std::copy(chip_outputs[i].begin(), chip_outputs[i].end(), executor_->tensor(index).begin());
    if (wire != Wire::kNone)
      wires_[index] =
          put_on_wire(tensor, chip_outputs[i], wire == Wire::kTiled ? tensor.shape.back() : 1);
  }
}

ByteView ChipOutputs::tensor(int index) {
  if (!std::exchange(ran_, true)) executor_->run();
  return executor_->tensor(index);
}

std::optional<RawOutput> ChipOutputs::raw(int index) {
  const auto wire = wires_.find(index);
  if (wire == wires_.end()) return std::nullopt;
  return RawOutput{wire->second.first, &wire->second.second};
}

::testing::AssertionResult near(const vision::Box& found, const vision::Box& expected,
                                float tolerance) {
  for (const float error : {found.left - expected.left, found.top - expected.top,
                            found.right - expected.right, found.bottom - expected.bottom}) {
    if (std::fabs(error) <= tolerance) continue;
    return ::testing::AssertionFailure()
           << "found " << found.left << ", " << found.top << ", " << found.right << ", "
           << found.bottom << "; expected " << expected.left << ", " << expected.top << ", "
           << expected.right << ", " << expected.bottom;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace tpu::test
