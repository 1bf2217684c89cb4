#include "driver/runtime/run_plan.h"

#include <algorithm>

#include "driver/model/relayout.h"
#include "tpuinfer/limits.h"

namespace tpu::runtime {
namespace {

constexpr size_t kAlignment = 64;

struct HostPart {
  std::vector<int> operators, results;
};

/// One part ahead of each Edge TPU operator, and one behind the last.
std::vector<HostPart> cut_host_parts(const Graph& graph) {
  const auto chips = static_cast<int>(std::ranges::count_if(graph.operators, &Operator::on_chip));
  // For each tensor, the first and the last step that reads it. Step 2n is the host's part n, and
  // step 2n + 1 is Edge TPU operator n.
  const int after_all = 2 * chips + 1;
  std::vector<int> first_read(graph.tensors.size(), after_all), last_read(graph.tensors.size(), -1);
  for (const int output : graph.outputs) last_read[output] = after_all;

  std::vector<HostPart> parts(chips + 1);
  int chip = chips;
  for (int index = static_cast<int>(graph.operators.size()) - 1; index >= 0; --index) {
    const Operator& op = graph.operators[index];
    int step = op.on_chip() ? 2 * --chip + 1 : 2 * chips;
    if (!op.on_chip()) {
      for (const int output : op.outputs) step = std::min(step, first_read[output] / 2 * 2);
      parts[step / 2].operators.push_back(index);
      for (const int output : op.outputs)
        if (last_read[output] > step) parts[step / 2].results.push_back(output);
    }
    for (const int input : op.inputs) {
      if (input == kNoTensor) continue;
      first_read[input] = std::min(first_read[input], step);
      last_read[input] = std::max(last_read[input], step);
    }
  }
  for (HostPart& part : parts) std::ranges::reverse(part.operators);
  return parts;
}

}  // namespace

RunPlan::RunPlan(const Graph& graph, Kernels kernels) : graph_(graph) {
  const std::vector<HostPart> parts = cut_host_parts(graph);
  const auto executor_for = [&](const HostPart& part) {
    return part.operators.empty()
               ? nullptr
               : std::make_unique<cpu::Executor>(graph, part.operators, part.results, kernels);
  };
  for (const Operator& op : graph.operators) {
    if (!op.on_chip()) continue;
    const HostPart& part = parts[stages_.size()];
    stages_.push_back({&op, executor_for(part), part.results});
    place_stage(stages_.back());
  }
  tail_ = executor_for(parts.back());
  tail_results_ = parts.back().results;
  for (const int input : graph.inputs) give_plain_home(input);
  for (const Stage& stage : stages_)
    for (const int result : stage.host_results) give_plain_home(result);
}

Place RunPlan::reserve(size_t bytes, const Layout* layout) {
  const Place place{slot_bytes_, bytes, layout};
  slot_bytes_ += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  if (slot_bytes_ > limits::kWorkingBytes)
    fail(ErrorCode::kUnsupported, "the model's transfer buffers are past the limit of ",
         limits::kWorkingBytes, " bytes");
  return place;
}

void RunPlan::place_stage(Stage& stage) {
  const Executable& executable = stage.op->package->inference;
  for (size_t position = 0; position < executable.inputs.size(); ++position) {
    const Layer& layer = executable.inputs[position];
    const int tensor = stage.op->inputs[position];
    stage.inputs.push_back(reserve(layer.padded_bytes, &layer.layout));
    // Whoever makes the tensor writes it straight into the first transfer buffer that wants it.
    if (graph_.tensors[tensor].constant() || !homes_.emplace(tensor, stage.inputs.back()).second)
      stage.copied_inputs.push_back(position);
  }
  for (size_t position = 0; position < executable.outputs.size(); ++position) {
    const Layer& layer = executable.outputs[position];
    homes_[stage.op->outputs[position]] =
        stage.outputs.emplace_back(reserve(layer.padded_bytes, &layer.layout));
  }
  stage.scratch = reserve(executable.scratch_bytes, nullptr);
}

void RunPlan::give_plain_home(int tensor) {
  if (homes_.contains(tensor)) return;
  const auto bytes = static_cast<uint32_t>(graph_.tensors[tensor].bytes());
  Layout& layout = plain_layouts_.emplace_back();
  if (bytes > 0) layout.runs.push_back({0, 0, bytes});
  homes_[tensor] = reserve(bytes, &layout);
}

const Place* RunPlan::home(int tensor) const {
  const auto found = homes_.find(tensor);
  return found == homes_.end() ? nullptr : &found->second;
}

void RunPlan::read(int tensor, std::span<uint8_t> memory, std::span<uint8_t> to) const {
  if (const Place* place = home(tensor))
    from_wire(*place->layout, place->in(memory), to);
  else
    std::ranges::copy(graph_.tensors[tensor].data, to.begin());
}

void RunPlan::prepare(const Stage& stage, std::span<uint8_t> memory) const {
  if (stage.host) {
    for (const int input : stage.host->inputs()) read(input, memory, stage.host->tensor(input));
    stage.host->run();
    for (const int result : stage.host_results)
      to_wire(*home(result)->layout, stage.host->tensor(result), home(result)->in(memory));
  }
  for (const size_t position : stage.copied_inputs) {
    const int tensor = stage.op->inputs[position];
    const std::span<uint8_t> buffer =
        stage.inputs[position].in(memory).first(graph_.tensors[tensor].bytes());
    read(tensor, memory, buffer);
    flip_signs(buffer, stage.inputs[position].layout->flipped_width);
  }
}

}  // namespace tpu::runtime
