// The part of a program that can be computed at load.
#pragma once

#include "driver/cpu/program.h"

namespace tpu::cpu {

/// Gives float layers with quantised weights a DEQUANTIZE for them, which folding then runs.
void dequantize_weights(Program& program);

/// Runs now the operators whose inputs are all known, and makes their outputs constants.
void fold_constants(Program& program, Memory& memory);

}  // namespace tpu::cpu
