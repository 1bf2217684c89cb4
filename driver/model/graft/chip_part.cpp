#include "driver/model/graft/chip_part.h"

#include <algorithm>
#include <map>

#include "driver/model/graft/layer_bytes.h"
#include "tpuinfer/error.h"

namespace tpu::graft {
namespace {

const Operator& only_chip_operator(const Model& compiled) {
  const std::vector<Operator>& operators = compiled.graph().operators;
  const auto count = std::ranges::count_if(operators, &Operator::on_chip);
  if (count == 0)
    fail(ErrorCode::kInvalidArgument, "the template is not compiled; give an _edgetpu.tflite file");
  if (count > 1)
    fail(ErrorCode::kUnsupported, "the template has ", count,
         " Edge TPU operators; compile it without --enable_multiple_subgraphs");
  return *std::ranges::find_if(operators, &Operator::on_chip);
}

/// Follows both plain graphs back from the chip's outputs to its inputs.
class Matcher {
 public:
  Matcher(const Model& plain, const Template& base)
      : plain_(plain), base_(base), twin_(base.twin.graph()) {}

  ChipPart match() {
    ChipPart chip{&only_chip_operator(base_.compiled)};
    for (const Model* model : {&plain_, &base_.twin})
      if (model->compiled())
        fail(ErrorCode::kInvalidArgument, "'", model->name(),
             "' is compiled; the plain model is needed, from before edgetpu_compiler");
    for (const int index : chip.compiled->inputs) chip.inputs.push_back(match_by_name(index));
    const std::map<int, int> given = counterparts_;
    for (const int index : chip.compiled->outputs) chip.outputs.push_back(match_by_name(index));

    for (auto op = twin_.operators.rbegin(); op != twin_.operators.rend(); ++op) {
      const auto needed = std::ranges::find_if(op->outputs, [&](int index) {
        return counterparts_.contains(index) && !given.contains(index);
      });
      if (needed != op->outputs.end()) chip.operators.push_back(match_operator(*op, *needed));
    }
    std::ranges::reverse(chip.operators);
    for (const ChipOperator& op : chip.operators) compare(op);
    return chip;
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Operator& op, const Parts&... what) const {
    fail(ErrorCode::kInvalidArgument, layer_name(twin_, op), " runs on the chip, and ", what...,
         "; only weights and biases may differ there from '", base_.twin.name(), "'");
  }

  int match_by_name(int compiled_index) {
    const Tensor& wanted = base_.compiled.graph().tensors[compiled_index];
    const int in_twin = tensor_named(twin_, wanted.name);
    if (in_twin == kNoTensor || twin_.tensors[in_twin].type != wanted.type ||
        twin_.tensors[in_twin].bytes() != wanted.bytes() ||
        twin_.tensors[in_twin].quantization != wanted.quantization)
      fail(ErrorCode::kInvalidArgument, "the template was not compiled from '", base_.twin.name(),
           "', which lacks its tensor ", describe(wanted), " or scales it otherwise");
    const int in_plain = tensor_named(plain_.graph(), wanted.name);
    if (in_plain == kNoTensor)
      fail(ErrorCode::kInvalidArgument, "its graph is another: it lacks the chip's tensor ",
           describe(wanted));
    return counterparts_[in_twin] = in_plain;
  }

  ChipOperator match_operator(const Operator& op, int output) {
    const Operator* other = plain_.graph().producer(counterparts_.at(output));
    if (!other || other->name() != op.name())
      refuse(op, "the graph has ", other ? other->name() : "no operator", " in its place");
    if (!connect(op.inputs, other->inputs) || !connect(op.outputs, other->outputs))
      refuse(op, "the graph connects it to other tensors");
    return {&op, other};
  }

  bool connect(const std::vector<int>& twin, const std::vector<int>& plain) {
    return std::ranges::equal(twin, plain, [&](int ours, int theirs) {
      if (ours == kNoTensor || theirs == kNoTensor) return ours == theirs;
      return twin_.tensors[ours].constant() ||
             counterparts_.emplace(ours, theirs).first->second == theirs;
    });
  }

  void compare(const ChipOperator& pair) const {
    const Operator& op = *pair.twin;
    if (op.options != pair.plain->options || op.custom_options != pair.plain->custom_options)
      refuse(op, "one of its options differs");
    for (size_t at = 0; at < op.inputs.size(); ++at)
      if (op.inputs[at] != kNoTensor)
        compare(op, op.inputs[at], pair.plain->inputs[at], at > 0 && has_weights(twin_, op));
    for (size_t at = 0; at < op.outputs.size(); ++at)
      compare(op, op.outputs[at], pair.plain->outputs[at], false);
  }

  void compare(const Operator& op, int twin_index, int plain_index, bool trained) const {
    const Tensor &was = twin_.tensors[twin_index], &is = plain_.graph().tensors[plain_index];
    if (is.type != was.type || is.shape != was.shape || is.constant() != was.constant())
      refuse(op, "the graph has ", describe(is), " in place of ", describe(was));
    if (is.quantization.scales != was.quantization.scales ||
        is.quantization.axis != was.quantization.axis)
      refuse(op, "a scale of ", describe(is), " differs");
    if (is.quantization.zero_points != was.quantization.zero_points)
      refuse(op, "a zero point of ", describe(is), " differs");
    if (!trained && !std::ranges::equal(is.data, was.data))
      refuse(op, "its constant ", describe(is), " differs");
  }

  const Model& plain_;
  const Template& base_;
  const Graph& twin_;
  std::map<int, int> counterparts_;  // from the twin's computed tensors to the new model's
};

}  // namespace

ChipPart match_chip_part(const Model& plain, const Template& base) {
  return Matcher(plain, base).match();
}

int tensor_named(const Graph& graph, const std::string& name) {
  const auto found = std::ranges::find(graph.tensors, name, &Tensor::name);
  return found == graph.tensors.end() ? kNoTensor : static_cast<int>(found - graph.tensors.begin());
}

std::string layer_name(const Graph& graph, const Operator& op) {
  return concat("layer ", &op - graph.operators.data(), " (", op.name(), " '",
                graph.tensors[op.outputs.at(0)].name, "')");
}

}  // namespace tpu::graft
