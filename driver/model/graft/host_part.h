#pragma once

#include "driver/model/graft/chip_part.h"

namespace tpu::graft {

/// The file of a graft: `package` in place of the template's, with the host's operators, the
/// metadata and the labels of `plain`. If those fit into the template's file, all else in it stays
/// as it was; otherwise the file is written anew. Throws Error.
Bytes with_host_part(const Model& plain, const Template& base, const ChipPart& chip,
                     ByteView package);

}  // namespace tpu::graft
