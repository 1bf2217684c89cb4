#pragma once

#include <optional>

#include "plugins/vision/labels/label_file.h"
#include "tpuinfer/model.h"

namespace tpu::vision {

/// The labels in the archive at the end of a model, if it has any. Throws Error if they are
/// damaged.
std::optional<LabelFile> labels_in_model(const Model& model);

}  // namespace tpu::vision
