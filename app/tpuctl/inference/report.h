#pragma once

#include <string>

#include "plugins/vision/result.h"

namespace tpu::ctl {

/// "a Coral", "a simulated Coral" or "the CPU".
std::string_view describe(Backend backend);

/// For people, on standard output. `source` names what the result was computed on.
void print_result(const std::string& source, const vision::Result& result);

}  // namespace tpu::ctl
