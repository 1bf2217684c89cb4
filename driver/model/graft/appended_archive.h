#pragma once

#include <vector>

#include "tpuinfer/tensor.h"

namespace tpu::graft {

/// The ZIP archive that ends a model's file and holds its labels, to be moved to another file byte
/// for byte. It is empty if the file has none.
class AppendedArchive {
 public:
  /// Throws Error if it is damaged.
  explicit AppendedArchive(ByteView file);

  size_t size() const { return bytes_.size(); }
  /// Its offsets then count from the start of that file.
  void append_to(Bytes& file) const;

  bool operator==(const AppendedArchive&) const = default;

 private:
  Bytes bytes_;                        // whose offsets count from its own start
  std::vector<size_t> offset_fields_;  // where they are
};

}  // namespace tpu::graft
