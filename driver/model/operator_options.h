// Builtin operators' option tables, to and from OperatorOptions.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include "tpuinfer/graph.h"

namespace tpu {

/// `table` has passed the verifier, but its fields have not; `type` is the file's union type.
OperatorOptions read_options(OpCode code, uint8_t type, const flatbuffers::Table* table,
                             ByteView file);

struct WrittenOptions {
  uint8_t type = 0;
  flatbuffers::uoffset_t table = 0;
};

WrittenOptions write_options(flatbuffers::FlatBufferBuilder& builder, const Graph& graph,
                             const Operator& op);

}  // namespace tpu
