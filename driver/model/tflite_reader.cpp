#include "driver/model/tflite_reader.h"

#include <metadata_generated.h>
#include <tflite_generated.h>

#include <algorithm>
#include <cmath>

#include "driver/model/custom_options.h"
#include "driver/model/graph_check.h"
#include "driver/model/operator_options.h"
#include "driver/model/refusals.h"
#include "driver/model/untrusted.h"
#include "tpuinfer/limits.h"

namespace tpu {
namespace {

/// The kinds of associated file that hold labels.
constexpr int8_t kAxisLabels = 2, kValueLabels = 3;

void read_normalization(const schema::metadata::Normalization& stored, TensorMetadata& tensor,
                        CopyBudget& budget) {
  std::vector<float> mean = budget.copy(stored.mean()), deviation = budget.copy(stored.deviation());
  if (mean.empty() || mean.size() != deviation.size() ||
      !std::ranges::all_of(mean, [](float value) { return std::isfinite(value); }) ||
      !std::ranges::all_of(deviation, [](float value) { return std::isnormal(value); }))
    return;
  tensor.mean = std::move(mean);
  tensor.deviation = std::move(deviation);
}

void describe_tensor(const schema::metadata::Tensor& stored, TensorMetadata& tensor,
                     CopyBudget& budget) {
  for (uint32_t index = 0; index < size_of(stored.process_units()); ++index)
    if (const auto* normalization = stored.process_units()->Get(index)->options_as_Normalization())
      read_normalization(*normalization, tensor, budget);
  for (uint32_t index = 0; index < size_of(stored.files()); ++index) {
    const schema::metadata::AssociatedFile& file = *stored.files()->Get(index);
    if (file.type() == kAxisLabels || file.type() == kValueLabels)
      tensor.label_files.push_back(budget.copy(file.name()));
  }
}

void describe_tensors(
    const flatbuffers::Vector<flatbuffers::Offset<schema::metadata::Tensor>>* stored,
    std::vector<TensorMetadata>& tensors, CopyBudget& budget) {
  for (uint32_t index = 0; index < size_of(stored) && index < tensors.size(); ++index)
    describe_tensor(*stored->Get(index), tensors[index], budget);
}

/// Adds what a TFLITE_METADATA buffer says to `metadata`, whose lists have their final sizes.
/// Exporters put other things under that name too; those say nothing.
void read_metadata(ByteView bytes, Metadata& metadata, CopyBudget& budget) {
  const NestedBuffer buffer(bytes);
  const auto* model = buffer.root<schema::metadata::Model>(schema::metadata::ModelIdentifier());
  if (!model || size_of(model->subgraphs()) == 0) return;
  describe_tensors(model->subgraphs()->Get(0)->inputs(), metadata.inputs, budget);
  describe_tensors(model->subgraphs()->Get(0)->outputs(), metadata.outputs, budget);
}

namespace tfl = schema::tflite;

constexpr uint32_t kMaxEnds = 256;  // inputs, and again outputs

const tfl::Model& verified_root(ByteView file) {
  if (file.empty()) damaged("the file is empty");
  if (file.size() < 8 || !tfl::ModelBufferHasIdentifier(file.data())) {
    const std::string_view start(reinterpret_cast<const char*>(file.data()),
                                 std::min<size_t>(file.size(), 64));
    if (start.starts_with("version https://git-lfs"))
      fail(ErrorCode::kBadModel, "it is a Git LFS pointer, not a TensorFlow Lite model");
    if (start.find("<!DOCTYPE") != start.npos || start.find("<html") != start.npos)
      fail(ErrorCode::kBadModel, "it is a web page, not a TensorFlow Lite model");
    fail(ErrorCode::kBadModel, "it is not a TensorFlow Lite model (.tflite)");
  }
  flatbuffers::Verifier verifier(file.data(), file.size());
  if (!tfl::VerifyModelBuffer(verifier)) damaged("the file is truncated or damaged");
  const tfl::Model& model = *tfl::GetModel(file.data());
  if (model.version() != kTfliteVersion)
    fail(ErrorCode::kUnsupported, "it is in version ", model.version(),
         " of the .tflite format; export it in version ", kTfliteVersion);
  if (size_of(model.subgraphs()) == 0) damaged("it holds no graph");
  return model;
}

class Reader {
 public:
  explicit Reader(ByteView file)
      : file_(file),
        model_(verified_root(file)),
        subgraph_(*model_.subgraphs()->Get(0)),
        budget_(file.size()) {}

  TfliteContent read() {
    if (size_of(subgraph_.tensors()) > limits::kTensors ||
        size_of(subgraph_.operators()) > limits::kOperators ||
        size_of(subgraph_.inputs()) > kMaxEnds || size_of(subgraph_.outputs()) > kMaxEnds)
      fail(ErrorCode::kUnsupported, "it is past the limit of ", limits::kTensors, " tensors, ",
           limits::kOperators, " operators, or ", kMaxEnds, " inputs or outputs");
    for (uint32_t index = 0; index < size_of(model_.codes()); ++index)
      refuse_other_runtimes(flatbuffers::GetStringView(model_.codes()->Get(index)->custom_code()));
    Graph& graph = content_.graph;
    for (uint32_t index = 0; index < size_of(subgraph_.tensors()); ++index)
      graph.tensors.push_back(read_tensor(*subgraph_.tensors()->Get(index)));
    graph.inputs = read_indices(subgraph_.inputs(), 0);
    graph.outputs = read_indices(subgraph_.outputs(), 0);
    for (const int input : graph.inputs)
      refuse_dynamic_picture(graph.tensors[input].shape,
                             budget_.copy(subgraph_.tensors()->Get(input)->shape_signature()));
    for (uint32_t index = 0; index < size_of(subgraph_.operators()); ++index)
      graph.operators.push_back(read_operator(*subgraph_.operators()->Get(index)));
    check_graph(graph);
    find_metadata();
    return std::move(content_);
  }

  ByteView metadata_bytes() const {
    for (uint32_t index = 0; index < size_of(model_.metadata()); ++index) {
      const tfl::NamedBuffer& entry = *model_.metadata()->Get(index);
      if (flatbuffers::GetStringView(entry.name()) != kMetadataName) continue;
      // The Edge TPU compiler may keep the entry and drop its buffer.
      return entry.buffer() < size_of(model_.buffers()) ? buffer(entry.buffer()) : ByteView();
    }
    return {};
  }

 private:
  /// Very large models keep data behind the flatbuffer; an offset of 0 or 1 means that they do not.
  ByteView inline_or_appended(const flatbuffers::Vector<uint8_t>* data, uint64_t offset,
                              uint64_t size) const {
    if (offset <= 1) return view_of(data);
    if (offset > file_.size() || size > file_.size() - offset) damaged("the file is truncated");
    return file_.subspan(static_cast<size_t>(offset), static_cast<size_t>(size));
  }

  ByteView buffer(uint32_t index) const {
    if (index == 0) return {};
    if (index >= size_of(model_.buffers()))
      damaged("it refers to buffer ", index, ", which is missing");
    const tfl::Buffer& stored = *model_.buffers()->Get(index);
    return inline_or_appended(stored.data(), stored.offset(), stored.size());
  }

  Tensor read_tensor(const tfl::Tensor& stored) {
    Tensor tensor{budget_.copy(stored.name()), static_cast<DataType>(stored.type()),
                  budget_.copy(stored.shape())};
    check_tensor(tensor);
    if (stored.sparsity())
      fail(ErrorCode::kUnsupported, "tensor ", describe(tensor),
           " is sparse; export the model with dense weights");
    if (stored.quantization()) read_quantization(*stored.quantization(), tensor);
    tensor.data = buffer(stored.buffer());
    check_values(tensor);
    if (!is_aligned(tensor)) {
      budget_.spend(tensor.data.size());
      tensor.data = content_.aligned_constants.emplace_back(tensor.data.begin(), tensor.data.end());
    }
    return tensor;
  }

  void read_quantization(const tfl::Quantization& stored, Tensor& tensor) {
    if (tensor.type == DataType::kFloat32 || tensor.type == DataType::kFloat16) return;
    std::vector<float> scales = budget_.copy(stored.scales());
    // Converters write a lone scale of 0 for "not quantised".
    if (scales.empty() || (scales.size() == 1 && scales[0] == 0)) return;
    std::vector<int32_t> zero_points;
    // One that is cut short here is still out of every type's range.
    for (const int64_t wide : budget_.copy(stored.zero_points()))
      zero_points.push_back(static_cast<int32_t>(std::clamp<int64_t>(wide, INT32_MIN, INT32_MAX)));
    if (zero_points.size() <= 1)
      zero_points.resize(scales.size(), zero_points.empty() ? 0 : zero_points[0]);
    // Old converters give a bias the axis of its weights.
    const int axis = scales.size() == 1 || tensor.shape.size() == 1 ? 0 : stored.axis();
    tensor.quantization = {std::move(scales), std::move(zero_points), axis};
  }

  std::vector<int> read_indices(const flatbuffers::Vector<int32_t>* stored, int lowest) {
    std::vector<int> indices = budget_.copy(stored);
    check_indices(content_.graph, indices, lowest);
    return indices;
  }

  Operator read_operator(const tfl::Operator& stored) {
    if (stored.code_index() >= size_of(model_.codes())) damaged("an operator has no code");
    const tfl::OperatorCode& code = *model_.codes()->Get(stored.code_index());
    Operator op{static_cast<OpCode>(std::max<int32_t>(code.short_code(), code.code())),
                read_indices(stored.inputs(), kNoTensor), read_indices(stored.outputs(), 0)};
    if (op.code != OpCode::kCustom) {
      op.options =
          read_options(op.code, stored.options_type(),
                       reinterpret_cast<const flatbuffers::Table*>(stored.options()), file_);
      return op;
    }
    op.custom_code = budget_.copy(code.custom_code());
    read_custom_options(inline_or_appended(stored.custom_options(), stored.large_options_offset(),
                                           stored.large_options_size()),
                        op, budget_);
    set_custom_output_shapes(content_.graph, op);
    return op;
  }

  void find_metadata() {
    const Graph& graph = content_.graph;
    Metadata& metadata = content_.metadata;
    metadata.inputs.resize(graph.inputs.size());
    metadata.outputs.resize(graph.outputs.size());
    read_metadata(metadata_bytes(), metadata, budget_);
  }

  ByteView file_;
  const tfl::Model& model_;
  const tfl::Subgraph& subgraph_;
  CopyBudget budget_;
  TfliteContent content_;
};

}  // namespace

TfliteContent read_tflite(ByteView file) { return Reader(file).read(); }

ByteView metadata_buffer(ByteView file) { return Reader(file).metadata_bytes(); }

}  // namespace tpu
