#pragma once

#include "driver/cpu/program.h"

namespace tpu::cpu {

/// Replaces operators by fewer and cheaper ones that give the same results.
void fuse(Program& program, Memory& memory, Kernels kernels);

}  // namespace tpu::cpu
