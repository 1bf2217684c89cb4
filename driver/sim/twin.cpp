#include "driver/sim/twin.h"

#include <algorithm>
#include <set>

#include "driver/model/relayout.h"

namespace tpu::sim {
namespace {

template <class... Parts>
[[noreturn]] void not_twins(const Twins& models, const Parts&... why) {
  fail(ErrorCode::kInvalidArgument, "'", models.plain->name(), "' is not the model that '",
       models.compiled->name(), "' was compiled from: ", why...,
       "; put the right one there, or give a plain model alone");
}

}  // namespace

Twin::Twin(Twins models, const Operator& op, Kernels kernels)
    : models_(std::move(models)),
      op_(op),
      plain_(models_.compiled->wrapped() ? *models_.compiled->wrapped() : *models_.plain),
      inputs_(counterparts(op.inputs)),
      outputs_(counterparts(op.outputs)) {
  const std::vector<int> operators = operators_between();
  try {
    executor_ = std::make_unique<cpu::Executor>(plain_.graph(), operators, outputs_, kernels);
  } catch (const Error& error) {
    fail(error.code(), "cannot simulate model '", plain_.name(), "': ", error.what());
  }
}

std::vector<int> Twin::counterparts(const std::vector<int>& tensors) const {
  if (models_.compiled->wrapped()) return tensors;
  const std::vector<Tensor>& plain = plain_.graph().tensors;
  std::vector<int> found;
  for (const int index : tensors) {
    const Tensor& wanted = models_.compiled->graph().tensors[index];
    const auto match = std::ranges::find(plain, wanted.name, &Tensor::name);
    if (match == plain.end() || match->type != wanted.type || match->bytes() != wanted.bytes())
      not_twins(models_, "it has no tensor ", describe(wanted));
    found.push_back(static_cast<int>(match - plain.begin()));
  }
  return found;
}

std::vector<int> Twin::operators_between() const {
  const Graph& graph = plain_.graph();
  std::set<int> needed(outputs_.begin(), outputs_.end());
  std::vector<int> operators;
  for (int index = static_cast<int>(graph.operators.size()) - 1; index >= 0; --index) {
    const Operator& op = graph.operators[index];
    size_t made = 0;
    for (const int output : op.outputs) made += needed.erase(output);
    if (made == 0) continue;
    operators.push_back(index);
    for (const int input : op.inputs)
      if (input != kNoTensor && graph.tensors[input].bytes() > 0 &&
          !graph.tensors[input].constant() && std::ranges::count(inputs_, input) == 0)
        needed.insert(input);
  }
  if (!needed.empty())
    not_twins(models_, "the chip is never given tensor ", describe(graph.tensors[*needed.begin()]));
  std::ranges::reverse(operators);
  return operators;
}

void Twin::compute(const std::vector<Bytes>& inputs, std::vector<Bytes>& outputs) {
  const Executable& executable = package().inference;
  const std::lock_guard lock(mutex_);
  for (size_t layer = 0; layer < inputs_.size(); ++layer)
    if (std::ranges::count(executor_->inputs(), inputs_[layer]) > 0)
      from_wire(executable.inputs[layer].layout, inputs[layer], executor_->tensor(inputs_[layer]));
  executor_->run();
  for (size_t layer = 0; layer < outputs_.size(); ++layer)
    to_wire(executable.outputs[layer].layout, executor_->tensor(outputs_[layer]), outputs[layer]);
}

}  // namespace tpu::sim
