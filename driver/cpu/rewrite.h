// What is done to a program before its tensors are placed.
#pragma once

#include "driver/cpu/program.h"

namespace tpu::cpu {

/// Gives float layers with quantised weights a DEQUANTIZE for them, which folding then runs.
void dequantize_weights(Program& program);

/// Runs now the operators whose inputs are all known, and makes their outputs constants.
void fold_constants(Program& program, Memory& memory);

/// Replaces operators by fewer and cheaper ones that give the same results.
void fuse(Program& program, Memory& memory, Kernels kernels);

}  // namespace tpu::cpu
