// Custom operators' options, which are FlexBuffer maps, and the output shapes that they imply.
#pragma once

#include "driver/model/untrusted.h"
#include "tpuinfer/graph.h"

namespace tpu {

/// Fills in `op.package` or `op.custom_options`. Views into `options` are kept.
void read_custom_options(ByteView options, Operator& op, CopyBudget& budget);

Bytes write_custom_options(const Operator& op);

/// Files often store no shape for these operators' outputs.
void set_custom_output_shapes(Graph& graph, const Operator& op);

}  // namespace tpu
