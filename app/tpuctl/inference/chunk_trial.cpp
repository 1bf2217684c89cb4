#include "app/tpuctl/inference/chunk_trial.h"

#include <random>

#include "app/tpuctl/cli/signals.h"
#include "app/tpuctl/inference/rich_input.h"

namespace tpu::ctl {
namespace {

constexpr size_t kSamples = 3;

/// Session::run would hide a fault by trying again.
Slot run_once(Session& session, const std::vector<Bytes>& inputs) {
  Slot slot = session.try_acquire().value();
  for (size_t position = 0; position < inputs.size(); ++position)
    slot.set_input(position, inputs[position]);
  session.submit(std::move(slot));
  // The device's own deadlines bound this wait.
  while (true) {
    stop_if_signalled();
    if (std::optional<Slot> done = session.collect(std::chrono::milliseconds(50)))
      return std::move(*done);
  }
}

Bytes chip_outputs(const Graph& graph, Slot& slot) {
  Bytes all;
  for (const Operator& op : graph.operators) {
    if (!op.on_chip()) continue;
    for (const int index : op.outputs) {
      const ByteView bytes = slot.tensor(index);
      all.insert(all.end(), bytes.begin(), bytes.end());
    }
  }
  return all;
}

}  // namespace

ChunkTrial::ChunkTrial(const Graph& graph) : samples_(kSamples) {
  std::minstd_rand random(1);
  for (Sample& sample : samples_)
    for (const int input : graph.inputs)
      sample.inputs.push_back(rich_input(graph.tensors[input].bytes(), random));
}

std::optional<std::string> ChunkTrial::run(Session& session, int count) {
  for (int run = 1; run <= count; ++run) {
    Sample& sample = samples_[run % kSamples];
    Slot slot = run_once(session, sample.inputs);
    if (slot.error()) return concat("gave no result in run ", run);
    const Bytes outputs = chip_outputs(session.model().graph(), slot);
    if (!sample.outputs) sample.outputs = outputs;
    if (outputs != sample.outputs) return concat("gave wrong bytes in run ", run);
  }
  return std::nullopt;
}

}  // namespace tpu::ctl
