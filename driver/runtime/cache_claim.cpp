#include "driver/runtime/cache_claim.h"

#include <algorithm>
#include <mutex>
#include <vector>

namespace tpu::runtime {
namespace {

struct Claims {
  std::mutex mutex;
  std::vector<CacheClaim*> held;
  uint64_t last_content = 0;
};

Claims& all_claims() {
  // Never destroyed: a session may outlive the end of main().
  static Claims& instance = *new Claims;
  return instance;
}

bool send_the_same(const Executable& one, const Executable& other, Hint::Kind kind) {
  return std::ranges::equal(one.hints, other.hints, [kind](const Hint& a, const Hint& b) {
    return a.kind == b.kind && (a.kind != kind || std::ranges::equal(a.data, b.data));
  });
}

/// The compiler names layers after their tensors, which is also how segments are connected.
bool feeds(const Package& earlier, const Package& later) {
  return std::ranges::any_of(earlier.inference.outputs, [&](const Layer& output) {
    return std::ranges::any_of(later.inference.inputs, [&](const Layer& input) {
      return input.name == output.name && input.bytes == output.bytes;
    });
  });
}

}  // namespace

CacheClaim::CacheClaim(const Package& package, const void* file, bool known_segment)
    : package_(package), file_(file), is_segment_(known_segment) {
  Claims& claims = all_claims();
  const std::lock_guard lock(claims.mutex);
  content_ = ++claims.last_content;
  for (CacheClaim* other : claims.held) compare_with(*other);
  claims.held.push_back(this);
}

CacheClaim::~CacheClaim() {
  const std::lock_guard lock(all_claims().mutex);
  std::erase(all_claims().held, this);
}

void CacheClaim::compare_with(CacheClaim& other) {
  const Package& theirs = other.package_;
  if (package_.token != theirs.token || !package_.caching || !theirs.caching) return;
  // The instructions hold the addresses.
  if (send_the_same(*package_.caching, *theirs.caching, Hint::Kind::kInstructions)) {
    if (send_the_same(*package_.caching, *theirs.caching, Hint::Kind::kParameters))
      content_ = other.content_;
    else
      has_variant_ = other.has_variant_ = true;
  }
  const bool same_file = content_ == other.content_ || (file_ && file_ == other.file_);
  if (!same_file && (feeds(package_, theirs) || feeds(theirs, package_)))
    is_segment_ = other.is_segment_ = true;
}

}  // namespace tpu::runtime
