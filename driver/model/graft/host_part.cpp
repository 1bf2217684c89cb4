#include "driver/model/graft/host_part.h"

#include <tflite_generated.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "driver/model/graft/appended_archive.h"
#include "driver/model/package.h"
#include "driver/model/tflite_reader.h"
#include "driver/model/tflite_writer.h"
#include "driver/model/untrusted.h"

namespace tpu::graft {
namespace {

/// The new model's graph, with one Edge TPU operator for all that runs on the chip.
class GraftedGraph {
 public:
  GraftedGraph(const Graph& plain, const ChipPart& chip, ByteView package) : plain_(plain) {
    std::set<const Operator*> placed;
    for (const ChipOperator& op : chip.operators) placed.insert(op.plain);
    graph_.inputs = renumber(plain.inputs);
    for (const Operator& op : plain.operators)
      if (!placed.contains(&op) && !missing(op.inputs)) add(**placed.insert(&op).first);
    add({.inputs = chip.inputs,
         .outputs = chip.outputs,
         .custom_code = std::string(kEdgeTpuOp),
         .package = std::make_shared<Package>(Package{package})});
    for (const Operator& op : plain.operators)
      if (!placed.contains(&op)) add(op);
    require(plain.outputs);
    graph_.outputs = renumber(plain.outputs);
  }

  const Graph& graph() const { return graph_; }

 private:
  /// The first of them that is still to be computed.
  const Tensor* missing(const std::vector<int>& tensors) const {
    for (const int index : tensors) {
      if (index == kNoTensor || numbers_.contains(index)) continue;
      const Tensor& tensor = plain_.tensors[index];
      if (!tensor.constant() && tensor.bytes() > 0) return &tensor;
    }
    return nullptr;
  }

  void require(const std::vector<int>& tensors) const {
    if (const Tensor* tensor = missing(tensors))
      fail(ErrorCode::kInvalidArgument, "its graph needs ", describe(*tensor),
           " on the host, and the template keeps that on the chip");
  }

  std::vector<int> renumber(std::vector<int> tensors) {
    for (int& index : tensors) {
      if (index == kNoTensor) continue;
      const auto [number, fresh] = numbers_.emplace(index, static_cast<int>(graph_.tensors.size()));
      if (fresh) graph_.tensors.push_back(plain_.tensors[index]);
      index = number->second;
    }
    return tensors;
  }

  void add(Operator op) {
    require(op.inputs);
    op.inputs = renumber(op.inputs);
    op.outputs = renumber(op.outputs);
    graph_.operators.push_back(std::move(op));
  }

  const Graph& plain_;
  Graph graph_;
  std::map<int, int> numbers_;
};

/// The operator that writes the tensor which has the name of `op`'s first.
const Operator* namesake(const Graph& graph, const Operator& op, const Graph& other) {
  if (op.outputs.empty()) return nullptr;
  return other.producer(tensor_named(other, graph.tensors[op.outputs[0]].name));
}

/// But for packages, and the order of tensors and operators.
bool same_graph(const Graph& one, const Graph& other) {
  const auto same_tensors = [&](const std::vector<int>& ours, const std::vector<int>& theirs) {
    return std::ranges::equal(ours, theirs, [&](int our_index, int their_index) {
      if (our_index == kNoTensor || their_index == kNoTensor) return our_index == their_index;
      const Tensor &a = one.tensors[our_index], &b = other.tensors[their_index];
      return a.name == b.name && a.type == b.type && a.shape == b.shape &&
             a.quantization == b.quantization && std::ranges::equal(a.data, b.data);
    });
  };
  return one.operators.size() == other.operators.size() && same_tensors(one.inputs, other.inputs) &&
         same_tensors(one.outputs, other.outputs) &&
         std::ranges::all_of(one.operators, [&](const Operator& op) {
           const Operator* match = namesake(one, op, other);
           return match && match->name() == op.name() && match->options == op.options &&
                  match->custom_options == op.custom_options &&
                  same_tensors(op.inputs, match->inputs) &&
                  same_tensors(op.outputs, match->outputs);
         });
}

template <class T>
ByteView stored_bytes(const flatbuffers::Vector<T>* vector) {
  return vector ? ByteView(vector->Data(), vector->size() * sizeof(T)) : ByteView();
}

/// Where a file keeps a tensor's values, scales and zero points.
std::vector<ByteView> stored_tensor(const Model& model, size_t index) {
  const schema::tflite::Model& root = *schema::tflite::GetModel(model.bytes().data());
  const auto& tensor = *root.subgraphs()->Get(0)->tensors()->Get(static_cast<uint32_t>(index));
  const auto* quantization = tensor.quantization();
  return {stored_bytes(tensor.buffer() ? root.buffers()->Get(tensor.buffer())->data() : nullptr),
          stored_bytes(quantization ? quantization->scales() : nullptr),
          stored_bytes(quantization ? quantization->zero_points() : nullptr)};
}

ByteView stored_custom_options(const Model& model, const Operator& op) {
  const auto& graph = *schema::tflite::GetModel(model.bytes().data())->subgraphs()->Get(0);
  const auto index = static_cast<uint32_t>(&op - model.graph().operators.data());
  return stored_bytes(graph.operators()->Get(index)->custom_options());
}

/// The template's file, with every part of the new model that is as long as its namesake there.
Bytes overwritten_template(const Model& plain, const Model& compiled, const ChipPart& chip,
                           ByteView package) {
  const ByteView original = compiled.bytes();
  Bytes file(original.begin(), original.end());
  const auto overwrite = [&](ByteView place, ByteView bytes) {
    if (!place.empty() && place.size() == bytes.size())
      std::ranges::copy(bytes, file.begin() + (place.data() - original.data()));
  };
  overwrite(chip.compiled->package->bytes, package);
  const Graph& graph = compiled.graph();
  for (size_t index = 0; index < graph.tensors.size(); ++index) {
    const int match = tensor_named(plain.graph(), graph.tensors[index].name);
    if (match == kNoTensor) continue;
    const auto places = stored_tensor(compiled, index), parts = stored_tensor(plain, match);
    for (size_t part = 0; part < places.size(); ++part) overwrite(places[part], parts[part]);
  }
  for (const Operator& op : graph.operators) {
    const Operator* match = op.on_chip() ? nullptr : namesake(graph, op, plain.graph());
    if (match && match->custom_options != op.custom_options)
      overwrite(stored_custom_options(compiled, op), stored_custom_options(plain, *match));
  }
  return file;
}

/// Parts that fit may still not belong together, as when two constants share their bytes.
bool holds(const Bytes& file, const Graph& graph) try {
  return same_graph(read_tflite(file).graph, graph);
} catch (const Error&) {
  return false;
}

}  // namespace

Bytes with_host_part(const Model& plain, const Template& base, const ChipPart& chip,
                     ByteView package) {
  const GraftedGraph grafted(plain.graph(), chip, package);
  // Metadata and labels that are still the twin's stay as the compiler left them.
  const ByteView metadata = metadata_buffer(plain.bytes());
  const AppendedArchive archive(plain.bytes());

  Bytes file = overwritten_template(plain, base.compiled, chip, package);
  if (!std::ranges::equal(metadata, metadata_buffer(base.twin.bytes())) ||
      !holds(file, grafted.graph())) {
    file = write_tflite(grafted.graph(), "Grafted by tpuinfer", metadata);
  } else if (archive == AppendedArchive(base.twin.bytes())) {
    return file;
  } else {
    file.resize(file.size() - AppendedArchive(file).size());
  }
  archive.append_to(file);
  return file;
}

}  // namespace tpu::graft
