#pragma once

#include <atomic>

#include "driver/model/package.h"

namespace tpu::runtime {

/// A package's claim on a chip's memory. A shared token should mean that packages were compiled to
/// lie side by side, but the segments of a split model share one too, and so does a copy with other
/// weights. No field says so. Each claim is therefore compared with all that the process holds, on
/// any Coral, and may turn exclusive when a later one is made.
class CacheClaim {
 public:
  /// The package must outlive it. Claims with one `file`, unless that is null, are of operators in
  /// one model file. `known_segment` says that the file is one of a joined model's.
  CacheClaim(const Package& package, const void* file, bool known_segment);
  CacheClaim(const CacheClaim&) = delete;
  CacheClaim& operator=(const CacheClaim&) = delete;
  ~CacheClaim();

  /// Never 0, and equal for claims that load the same bytes to the same place.
  uint64_t content() const { return content_; }
  bool is_segment() const { return is_segment_; }
  /// Whether it may overwrite, and be overwritten by, packages of its own token.
  bool is_exclusive() const { return is_segment_ || has_variant_; }

 private:
  void compare_with(CacheClaim& other);

  const Package& package_;
  const void* const file_;
  uint64_t content_ = 0;
  std::atomic<bool> is_segment_, has_variant_ = false;
};

}  // namespace tpu::runtime
