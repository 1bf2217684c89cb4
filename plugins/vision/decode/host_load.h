#pragma once

#include <optional>
#include <string>

#include "tpuinfer/model.h"

namespace tpu::vision {

/// For one inference, in the convolutions and matrix products that run on the host.
double host_multiplications(const Graph& graph);

/// A warning, if the compiler left much of a model's arithmetic to the host.
std::optional<std::string> host_load_warning(const Model& model);

}  // namespace tpu::vision
