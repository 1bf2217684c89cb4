#pragma once

#include <string>
#include <vector>

#include "tpuinfer/tensor.h"

namespace tpu::vision {

struct ArchivedFile {
  std::string name;
  Bytes bytes;
};

/// The files of the ZIP archive that ends `bytes`; none if there is no archive. It looks at the
/// first 256 entries, and passes over any that would take the total past `limit` bytes. Throws
/// Error for a damaged archive.
std::vector<ArchivedFile> read_archive(ByteView bytes, size_t limit);

}  // namespace tpu::vision
