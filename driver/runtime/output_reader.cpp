#include "driver/runtime/output_reader.h"

#include <utility>

namespace tpu::runtime {

OutputReader::OutputReader(const RunPlan& plan) : plan_(plan) {
  if (cpu::Executor* tail = plan.tail()) {
    for (const int input : tail->inputs()) entries_[input] = {tail->tensor(input)};
    for (const int result : plan.tail_results()) entries_[result] = {tail->tensor(result), true};
  }
  const auto keep = [&](const std::vector<int>& tensors) {
    for (const int index : tensors)
      if (!entries_.contains(index))
        entries_[index] = {storage_.emplace_back(plan.graph().tensors[index].bytes())};
  };
  keep(plan.graph().outputs);
  for (const Stage& stage : plan.stages()) keep(stage.op->outputs);
}

ByteView OutputReader::tensor(int index, uint64_t serial, std::span<uint8_t> memory) {
  const auto found = entries_.find(index);
  if (found == entries_.end())
    fail(ErrorCode::kInvalidArgument, "tensor ", index,
         " is an output neither of the graph nor of an Edge TPU operator");
  Entry& entry = found->second;
  if (entry.from_tail)
    run_tail(serial, memory);
  else if (std::exchange(entry.serial, serial) != serial)
    plan_.read(index, memory, entry.bytes);
  return entry.bytes;
}

void OutputReader::run_tail(uint64_t serial, std::span<uint8_t> memory) {
  if (!plan_.tail() || std::exchange(tail_serial_, serial) == serial) return;
  for (const int input : plan_.tail()->inputs()) tensor(input, serial, memory);
  plan_.tail()->run();
}

}  // namespace tpu::runtime
