#pragma once

#include <optional>
#include <string>

#include "tpuinfer/model.h"

namespace tpu::vision {

/// A warning, if the compiler left much of a model's arithmetic to the host.
std::optional<std::string> host_load_warning(const Model& model);

}  // namespace tpu::vision
