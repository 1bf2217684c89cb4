#pragma once

#include "driver/model/untrusted.h"
#include "tpuinfer/model.h"

namespace tpu {

/// Adds what a TFLITE_METADATA buffer says to `metadata`, whose lists have their final sizes.
/// Exporters put other things under that name too; those say nothing.
void read_metadata(ByteView bytes, Metadata& metadata, CopyBudget& budget);

}  // namespace tpu
