#include "driver/model/package.h"

#include <package_generated.h>

#include <algorithm>
#include <array>

#include "driver/model/layer_reader.h"
#include "tpuinfer/limits.h"

namespace tpu {
namespace {

namespace fb = schema::package;

constexpr uint32_t kMaxLayers = 256;
constexpr uint32_t kMaxHints = 65536;
constexpr int kInterrupts = 4;
constexpr int kSeveralChips = -1;

class ExecutableReader {
 public:
  ExecutableReader(ByteView bytes, CopyBudget& budget)
      : buffer_(bytes), stored_(buffer_.root<fb::Executable>()), budget_(budget) {
    if (!stored_) damaged("an executable of its Edge TPU package is damaged");
  }

  fb::Role role() const { return stored_->role(); }
  uint64_t token() const { return stored_->token(); }

  Executable read() {
    check_runnable();
    executable_.scratch_bytes = static_cast<uint32_t>(stored_->scratch_bytes());
    for (uint32_t index = 0; index < size_of(stored_->inputs()); ++index)
      executable_.inputs.push_back(read_input_layer(*stored_->inputs()->Get(index), budget_));
    for (uint32_t index = 0; index < size_of(stored_->outputs()); ++index)
      executable_.outputs.push_back(read_output_layer(*stored_->outputs()->Get(index), budget_));
    budget_.spend(size_of(stored_->hints()->hints()) * sizeof(Hint));
    for (const fb::Hint* stored : *stored_->hints()->hints()) {
      const Hint hint = read_hint(*stored);
      // An empty frame would be a zero-length packet.
      if (hint.size > 0 || !(hint.writes() || hint.reads())) executable_.hints.push_back(hint);
    }
    if (executable_.hints.empty() || executable_.hints.front().kind != Hint::Kind::kInstructions)
      damaged("an executable does not start with instructions");
    return std::move(executable_);
  }

 private:
  void check_runnable() const {
    if (size_of(stored_->chip()) > 0 && stored_->chip()->string_view() != kChipName)
      fail(ErrorCode::kUnsupported,
           "it was compiled for another chip than the Coral's; compile it with edgetpu_compiler");
    if (!stored_->hints() || !stored_->hints()->deterministic())
      fail(ErrorCode::kUnsupported,
           "it needs descriptor mode, as its DMA hints are not fully deterministic (recurrent "
           "layers such as LSTM cause this). Google's runtime refuses that on USB too; use a "
           "feed-forward model");
    if (stored_->batch_size() != 1)
      fail(ErrorCode::kUnsupported, "it was compiled for batches of ", stored_->batch_size(),
           "; export it with a batch size of 1");
    if (stored_->scratch_bytes() < 0 ||
        static_cast<size_t>(stored_->scratch_bytes()) > limits::kTensorBytes ||
        size_of(stored_->inputs()) > kMaxLayers || size_of(stored_->outputs()) > kMaxLayers ||
        size_of(stored_->hints()->hints()) == 0 || size_of(stored_->hints()->hints()) > kMaxHints)
      damaged("an executable's layers, hints or scratch buffer are past the limits");
  }

  Hint read_hint(const fb::Hint& stored) const {
    if (const fb::DataHint* data = stored.any_as_DataHint())
      return read_data_hint(*data, stored.direction());
    if (const fb::InstructionHint* instruction = stored.any_as_InstructionHint()) {
      const auto chunk = static_cast<uint32_t>(instruction->chunk());
      if (chunk >= size_of(stored_->chunks()))
        damaged("a hint names instructions that are missing");
      const ByteView bytes =
          buffer_.in_file(view_of(stored_->chunks()->Get(chunk)->instructions()));
      return {.kind = Hint::Kind::kInstructions,
              .size = static_cast<uint32_t>(bytes.size()),
              .data = bytes};
    }
    if (const fb::InterruptHint* interrupt = stored.any_as_InterruptHint()) {
      if (interrupt->number() < 0 || interrupt->number() >= kInterrupts)
        damaged("a hint names an unknown interrupt");
      return {.kind = Hint::Kind::kInterrupt, .index = static_cast<uint32_t>(interrupt->number())};
    }
    if (stored.any_type() != fb::AnyHint::FenceHint) damaged("a hint is of an unknown kind");
    return {.kind = Hint::Kind::kFence};
  }

  Hint read_data_hint(const fb::DataHint& stored, fb::Direction direction) const {
    if (!stored.target()) damaged("a hint names no buffer");
    Hint hint{.offset = static_cast<uint32_t>(stored.offset()),
              .size = static_cast<uint32_t>(stored.size())};
    const auto within = [&](size_t bytes) {
      if (uint64_t{hint.offset} + hint.size > bytes) damaged("a hint reaches outside its buffer");
    };
    const auto in_layer = [&](Hint::Kind kind, const std::vector<Layer>& layers) {
      const auto name = flatbuffers::GetStringView(stored.target()->layer());
      const auto layer = std::ranges::find(layers, name, &Layer::name);
      if (layer == layers.end()) damaged("a hint names a layer that is missing");
      within(layer->padded_bytes);
      hint.kind = kind;
      hint.index = static_cast<uint32_t>(layer - layers.begin());
      return hint;
    };
    switch (stored.target()->region()) {
      case fb::Region::Input:
        return in_layer(Hint::Kind::kInput, executable_.inputs);
      case fb::Region::Output:
        return in_layer(Hint::Kind::kOutput, executable_.outputs);
      case fb::Region::Parameters:
        within(size_of(stored_->parameters()));
        hint.kind = Hint::Kind::kParameters;
        hint.data = buffer_.in_file(view_of(stored_->parameters())).subspan(hint.offset, hint.size);
        return hint;
      case fb::Region::Scratch:
        within(executable_.scratch_bytes);
        hint.kind = direction == fb::Direction::ToChip ? Hint::Kind::kScratchToChip
                                                       : Hint::Kind::kScratchFromChip;
        return hint;
    }
    damaged("a hint names an unknown kind of buffer");
  }

  NestedBuffer buffer_;
  const fb::Executable* stored_;
  CopyBudget& budget_;
  Executable executable_;
};

void check_side(const Graph& graph, const std::vector<int>& tensors,
                const std::vector<Layer>& layers) {
  if (tensors.size() != layers.size())
    damaged("its Edge TPU operator has ", tensors.size(), " tensors for ", layers.size(),
            " layers");
  for (size_t position = 0; position < layers.size(); ++position) {
    if (tensors[position] == kNoTensor) damaged("its Edge TPU operator lacks an input");
    const Tensor& tensor = graph.tensors[tensors[position]];
    const Layer& layer = layers[position];
    if (tensor.bytes() != layer.bytes || element_size(tensor.type) != layer.element_size)
      fail(ErrorCode::kUnsupported, kEdgeTpuOp, " was compiled for ",
           layer.bytes / layer.element_size, " elements of ", layer.element_size,
           " bytes, which is not tensor ", describe(tensor),
           "; export it with a batch size of 1 and compile it again");
  }
}

}  // namespace

std::vector<ByteView> find_executables(ByteView bytes) {
  const NestedBuffer outer(bytes);
  const auto* package = outer.root<fb::Package>(fb::PackageIdentifier());
  if (!package) damaged("its Edge TPU package is damaged, or comes from an obsolete compiler");
  if (package->runtime_version() > kNewestRuntime)
    fail(ErrorCode::kUnsupported, "it needs Edge TPU runtime ", package->runtime_version(),
         "; compile it with --min_runtime_version ", kNewestRuntime);
  if (package->chip_id() == kSeveralChips)
    fail(ErrorCode::kUnsupported, "it holds a multi-chip package; compile it for one Edge TPU");

  const NestedBuffer inner(view_of(package->executables()));
  const auto* list = inner.root<fb::ExecutableList>();
  if (!list || size_of(list->executables()) < 1 || size_of(list->executables()) > 3)
    damaged("its Edge TPU package does not hold one to three executables");
  std::vector<ByteView> executables;
  for (const flatbuffers::String* executable : *list->executables())
    executables.push_back(outer.in_file(inner.in_file(view_of(executable))));
  return executables;
}

Package read_package(ByteView bytes, CopyBudget& budget) {
  const std::vector<ByteView> executables = find_executables(bytes);
  std::array<std::optional<ExecutableReader>, 3> by_role;
  auto& [stand_alone, caching, execution] = by_role;
  for (const ByteView executable : executables) {
    ExecutableReader reader(executable, budget);
    const size_t role = executables.size() == 1 ? 0 : static_cast<size_t>(reader.role());
    if (role >= by_role.size() || by_role[role])
      damaged("its Edge TPU package has executables of the wrong kinds");
    by_role[role].emplace(std::move(reader));
  }
  if (stand_alone && executables.size() != 2) return {bytes, stand_alone->read()};
  if (!caching || !execution) damaged("its Edge TPU package has executables of the wrong kinds");
  if (caching->token() == 0) damaged("its Edge TPU package caches parameters under no token");
  Package package{bytes, execution->read(), caching->read(), caching->token()};
  if (!package.caching->inputs.empty() || !package.caching->outputs.empty() ||
      package.caching->scratch_bytes > 0)
    fail(ErrorCode::kUnsupported, "its Edge TPU package moves tensors while it caches parameters");
  return package;
}

size_t Package::cached_bytes() const {
  size_t total = 0;
  if (caching)
    for (const Hint& hint : caching->hints)
      total += hint.kind == Hint::Kind::kParameters ? hint.size : 0;
  return total;
}

void check_layers(const Graph& graph, const Operator& op) {
  check_side(graph, op.inputs, op.package->inference.inputs);
  check_side(graph, op.outputs, op.package->inference.outputs);
}

}  // namespace tpu
