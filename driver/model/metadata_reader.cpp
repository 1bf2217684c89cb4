#include "driver/model/metadata_reader.h"

#include <metadata_generated.h>

#include <algorithm>
#include <cmath>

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

void read_tensor(const schema::metadata::Tensor& stored, TensorMetadata& tensor,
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

void read_tensors(const flatbuffers::Vector<flatbuffers::Offset<schema::metadata::Tensor>>* stored,
                  std::vector<TensorMetadata>& tensors, CopyBudget& budget) {
  for (uint32_t index = 0; index < size_of(stored) && index < tensors.size(); ++index)
    read_tensor(*stored->Get(index), tensors[index], budget);
}

}  // namespace

void read_metadata(ByteView bytes, Metadata& metadata, CopyBudget& budget) {
  const NestedBuffer buffer(bytes);
  const auto* model = buffer.root<schema::metadata::Model>(schema::metadata::ModelIdentifier());
  if (!model || size_of(model->subgraphs()) == 0) return;
  read_tensors(model->subgraphs()->Get(0)->inputs(), metadata.inputs, budget);
  read_tensors(model->subgraphs()->Get(0)->outputs(), metadata.outputs, budget);
}

}  // namespace tpu
