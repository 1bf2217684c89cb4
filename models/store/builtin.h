// The detector that needs no download: see models/builtin/README.md.
#pragma once

#include <string_view>

#include "tpuinfer/model.h"

namespace tpu::store {

/// What a user gives as the model to get it.
inline constexpr std::string_view kBuiltinName = "builtin";

ModelPtr builtin_model();

}  // namespace tpu::store
