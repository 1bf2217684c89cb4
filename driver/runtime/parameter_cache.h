#pragma once

#include "driver/runtime/job.h"

namespace tpu::runtime {

/// Knows whose parameters are in a chip's memory. Packages with one token lie side by side, though
/// each needs its own caching run, unless a claim is exclusive. Any other overwrites them all.
class ParameterCache {
 public:
  enum class Need {
    kNothing,
    kLoad,
    kReload,       // another model has pushed it out
    kNextSegment,  // it takes the place of another segment of its own model
  };

  /// Notes that the program is about to run, and says whether its caching run must go first.
  Need admit(Program& program) {
    const Package& package = *program.package;
    const CacheClaim& claim = *program.claim;
    const bool same_token = package.token != 0 && package.token == token_;
    const bool displaces = same_token && claim.is_exclusive() && claim.content() != last_loaded_;
    if (!same_token || displaces) ++generation_;
    token_ = package.token;
    if (!package.caching || program.cached_in == generation_) return Need::kNothing;
    const bool pushed_out = program.cached_in > reset_in_;
    program.cached_in = generation_;
    last_loaded_ = claim.content();
    if (displaces && claim.is_segment()) return Need::kNextSegment;
    return pushed_out ? Need::kReload : Need::kLoad;
  }

  void chip_was_reset() {
    reset_in_ = generation_++;
    token_ = 0;
  }

 private:
  uint64_t token_ = 0;
  uint64_t last_loaded_ = 0;  // a claim's content
  uint64_t generation_ = 1;   // grows whenever the memory's content is lost
  uint64_t reset_in_ = 0;
};

}  // namespace tpu::runtime
