#include "driver/cpu/memory.h"

#include <algorithm>

#include "tpuinfer/error.h"
#include "tpuinfer/limits.h"

namespace tpu::cpu {
namespace {

uint64_t aligned(uint64_t offset) {
  return (offset + Memory::kAlignment - 1) / Memory::kAlignment * Memory::kAlignment;
}

}  // namespace

bool Memory::affords(uint64_t bytes) const { return bytes <= limits::kWorkingBytes - used_; }

Memory Memory::remainder() const {
  Memory rest;
  rest.used_ = used_;
  return rest;
}

void Memory::charge(uint64_t bytes, const std::string& user) {
  if (!affords(bytes))
    fail(ErrorCode::kUnsupported, user, " would take the host's working memory past its limit of ",
         limits::kWorkingBytes >> 20, " MiB; use a smaller model");
  used_ += bytes;
}

uint8_t* Memory::allocate(uint64_t bytes, const std::string& user) {
  charge(bytes, user);
  uint8_t* start = blocks_.emplace_back(bytes + 2 * kAlignment).data();
  const auto address = reinterpret_cast<uintptr_t>(start);
  return start + (aligned(address) - address);
}

uint64_t place(std::span<Lifetime> buffers) {
  std::vector<Lifetime*> by_birth;
  for (Lifetime& buffer : buffers) by_birth.push_back(&buffer);
  std::stable_sort(by_birth.begin(), by_birth.end(),
                   [](const Lifetime* a, const Lifetime* b) { return a->first < b->first; });

  // The lowest gap that fits was usually vacated last, so it is still in the cache.
  std::vector<const Lifetime*> live;  // by offset
  uint64_t size = 0;
  for (Lifetime* buffer : by_birth) {
    std::erase_if(live, [&](const Lifetime* other) { return other->last < buffer->first; });
    buffer->offset = 0;
    auto next = live.begin();
    for (; next != live.end() && buffer->offset + buffer->bytes > (*next)->offset; ++next)
      buffer->offset = aligned((*next)->offset + (*next)->bytes);
    live.insert(next, buffer);
    size = std::max(size, buffer->offset + buffer->bytes);
  }
  return size;
}

}  // namespace tpu::cpu
