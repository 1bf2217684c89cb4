#include "plugins/vision/decode/shortcut/ssd_shortcut.h"

#include <algorithm>

#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

/// The operator's tensors in a batch's graph, where its outputs follow.
enum Operand { kCodes, kScores, kAnchors };

/// An ordinary scene has some tens of anchors over the floor, and a crowd some hundreds.
constexpr size_t kCapacities[] = {32, 64, 128, 256, 512};

/// The chip's output behind an operand of 1 x anchors x columns.
std::optional<int> chip_source(const Graph& graph, int tensor, int32_t anchors) {
  const Operator* op = graph.producer(tensor);
  if (op && op->code == OpCode::kDequantize && op->inputs.size() == 1) tensor = op->inputs[0];
  if (tensor == kNoTensor || !is_chip_bytes(graph, tensor)) return std::nullopt;
  const Tensor& source = graph.tensors[tensor];
  const bool fits = source.shape.size() == 3 && source.shape[0] == 1 &&
                    source.shape[1] == anchors && source.shape[2] > 0;
  return fits && holds_reals(source) ? std::optional(tensor) : std::nullopt;
}

AnchorView rows_of(const Tensor& tensor) {
  return {1, static_cast<size_t>(tensor.shape[1]), static_cast<size_t>(tensor.shape[2])};
}

Graph batch_graph(const Graph& whole, Operator op, const std::array<int, 3>& operands,
                  size_t capacity) {
  Graph graph;
  for (const int operand : operands) {
    Tensor& tensor = graph.tensors.emplace_back(whole.tensors[operand]);
    tensor.shape[tensor.shape.size() - 2] = static_cast<int32_t>(capacity);
    tensor.data = {};
  }
  graph.inputs = op.inputs = {kCodes, kScores, kAnchors};
  for (int& output : op.outputs) {
    graph.tensors.push_back(whole.tensors[output]);
    output = static_cast<int>(graph.tensors.size()) - 1;
  }
  graph.outputs = op.outputs;
  graph.operators = {std::move(op)};
  return graph;
}

}  // namespace

SsdShortcut::SsdShortcut(const Graph& graph, int codes, int scores, const Tensor& anchors,
                         size_t classes)
    : codes_(graph, codes, rows_of(graph.tensors[codes])),
      scores_(graph, scores, rows_of(graph.tensors[scores])),
      score_tensor_(&graph.tensors[scores]),
      anchors_(&anchors),
      classes_(classes) {}

std::optional<SsdShortcut> SsdShortcut::plan(const Graph& graph, const Operator& post_process,
                                             int classes) {
  const std::vector<int>& inputs = post_process.inputs;
  if (inputs.size() != 3 || std::count(inputs.begin(), inputs.end(), kNoTensor))
    return std::nullopt;
  const Tensor& anchors = graph.tensors[inputs[kAnchors]];
  if (!anchors.constant() || anchors.shape.size() != 2) return std::nullopt;
  const std::optional<int> codes = chip_source(graph, inputs[kCodes], anchors.shape[0]);
  const std::optional<int> scores = chip_source(graph, inputs[kScores], anchors.shape[0]);
  if (!codes || !scores || classes < 1 || classes > graph.tensors[*scores].shape[2])
    return std::nullopt;

  SsdShortcut shortcut(graph, *codes, *scores, anchors, classes);
  try {
    for (const size_t capacity : kCapacities) {
      HostGraph host(
          batch_graph(graph, post_process, {*codes, *scores, inputs[kAnchors]}, capacity));
      shortcut.batches_.push_back({std::move(host), capacity, capacity});
    }
  } catch (const Error&) {
    return std::nullopt;  // the session reports it, if the whole graph cannot run either
  }
  return shortcut;
}

std::optional<Detections> SsdShortcut::detect(Outputs& outputs, float floor,
                                              std::span<const int> classes) {
  const std::optional<uint8_t> limit = lowest_level(*score_tensor_, floor);
  // Unused rows hold level 0, which must stay below the floor.
  if (!limit || *limit == 0 || !codes_.bind(outputs) || !scores_.bind(outputs)) return std::nullopt;
  const auto columns = static_cast<size_t>(score_tensor_->shape[2]);
  const std::vector<int>& found = scores_.search(columns - classes_, classes_, *limit, classes);
  const auto batch = std::find_if(batches_.begin(), batches_.end(),
                                  [&](const Batch& each) { return found.size() <= each.capacity; });
  if (batch == batches_.end()) return std::nullopt;

  HostGraph& host = batch->host;
  const std::span<uint8_t> codes = host.tensor(kCodes), scores = host.tensor(kScores),
                           anchors = host.tensor(kAnchors);
  const size_t code_bytes = codes.size() / batch->capacity,
               anchor_bytes = anchors.size() / batch->capacity;
  for (size_t row = 0; row < found.size(); ++row) {
    codes_.gather(found[row], &codes[row * code_bytes]);
    scores_.gather(found[row], &scores[row * columns]);
    std::copy_n(&anchors_->data[found[row] * anchor_bytes], anchor_bytes,
                &anchors[row * anchor_bytes]);
  }
  if (batch->used > found.size()) {
    std::fill_n(&scores[found.size() * columns], (batch->used - found.size()) * columns,
                scores_.stored(0));
  }
  batch->used = found.size();
  host.run();

  Detections detections;
  for (size_t i = 0; i < detections.size(); ++i) {
    detections[i] = {host.graph().output(i), host.tensor(host.graph().outputs[i])};
  }
  return detections;
}

}  // namespace tpu::vision
