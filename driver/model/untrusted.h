// Helpers for reading flatbuffers that anyone may have written.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string>
#include <string_view>
#include <vector>

#include "tpuinfer/error.h"
#include "tpuinfer/tensor.h"

namespace tpu {

template <class... Parts>
[[noreturn]] void damaged(const Parts&... parts) {
  fail(ErrorCode::kBadModel, parts...);
}

template <class T>
uint32_t size_of(const flatbuffers::Vector<T>* vector) {
  return vector ? vector->size() : 0;
}

template <class T>
ByteView view_of(const flatbuffers::Vector<T>* bytes) {
  static_assert(sizeof(T) == 1);
  return bytes ? ByteView(bytes->Data(), bytes->size()) : ByteView();
}

/// Many tables of a small file can point at one large vector. Copying through this keeps the
/// memory that a file costs in proportion to its size.
class CopyBudget {
 public:
  explicit CopyBudget(size_t file_bytes) : left_(2 * uint64_t{file_bytes} + kAllowance) {}

  void spend(uint64_t bytes) {
    if (bytes > left_) damaged("its tables describe far more data than the file holds");
    left_ -= bytes;
  }
  std::string copy(const flatbuffers::String* text) {
    spend(size_of(text));
    return text ? text->str() : std::string();
  }
  template <class T>
  std::vector<T> copy(const flatbuffers::Vector<T>* vector) {
    spend(uint64_t{size_of(vector)} * sizeof(T));
    // The verifier does not check that 64-bit elements are aligned.
    std::vector<T> elements(size_of(vector));
    if (!elements.empty())
      std::memcpy(elements.data(), vector->Data(), elements.size() * sizeof(T));
    return elements;
  }

 private:
  static constexpr uint64_t kAllowance = 32 << 20;
  uint64_t left_;
};

/// A buffer inside another, which the file does not align. It is copied if need be, as ARMv6
/// traps on unaligned loads.
class NestedBuffer {
 public:
  explicit NestedBuffer(ByteView original) : original_(original), aligned_(original) {
    if (reinterpret_cast<uintptr_t>(original.data()) % alignof(uint64_t) == 0) return;
    copy_.assign(original.begin(), original.end());
    aligned_ = copy_;
  }
  NestedBuffer(NestedBuffer&&) = default;

  ByteView aligned() const { return aligned_; }
  /// The same bytes in the file, where they outlive this.
  ByteView in_file(ByteView part) const {
    return part.empty() ? part : original_.subspan(part.data() - aligned_.data(), part.size());
  }
  /// Null unless the verifier accepts the buffer.
  template <class Root>
  const Root* root(const char* identifier = nullptr) const {
    if (aligned_.size() < 2 * sizeof(flatbuffers::uoffset_t)) return nullptr;
    flatbuffers::Verifier verifier(aligned_.data(), aligned_.size());
    return verifier.VerifyBuffer<Root>(identifier) ? flatbuffers::GetRoot<Root>(aligned_.data())
                                                   : nullptr;
  }

 private:
  ByteView original_, aligned_;
  Bytes copy_;
};

}  // namespace tpu
