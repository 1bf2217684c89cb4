#pragma once

#include "app/drone-feed/base/part.h"

namespace tpu::feed {

/// Prints the pipelines that the plan would build, notes what this machine lacks for them, and
/// checks its parts. It opens no socket and no Coral, and changes no file. Throws Error.
void print_check(const Plan& plan);

}  // namespace tpu::feed
