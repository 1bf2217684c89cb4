#pragma once

#include <map>

#include "driver/runtime/run_plan.h"

namespace tpu::runtime {

/// Turns a finished slot's memory into row-major tensors, doing only what is asked for. It holds
/// the tensors of one inference at a time.
class OutputReader {
 public:
  explicit OutputReader(const RunPlan& plan);

  /// `serial` tells inferences apart, and is never 0. Throws Error for a tensor that is not kept.
  ByteView tensor(int index, uint64_t serial, std::span<uint8_t> memory);
  void run_tail(uint64_t serial, std::span<uint8_t> memory);

 private:
  struct Entry {
    std::span<uint8_t> bytes;
    bool from_tail = false;
    uint64_t serial = 0;  // of the inference that `bytes` holds
  };

  const RunPlan& plan_;
  std::map<int, Entry> entries_;
  std::vector<Bytes> storage_;
  uint64_t tail_serial_ = 0;
};

}  // namespace tpu::runtime
