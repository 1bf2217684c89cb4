#include "driver/model/layer_reader.h"

#include <package_generated.h>

#include "tpuinfer/limits.h"

namespace tpu {
namespace {

namespace fb = schema::package;

/// Gathers pieces into as few runs as it can. Positions and lengths count elements.
class RunWriter {
 public:
  RunWriter(Layer& layer, CopyBudget& budget) : layer_(layer), budget_(budget) {}

  void add(int64_t source, int64_t target, int64_t length) {
    const int64_t width = layer_.element_size;
    if (source < 0 || target < 0 || length > layer_.padded_bytes / width - source ||
        length > layer_.bytes / width - target)
      damaged("the layout of layer '", layer_.name, "' points outside it");
    // Pieces that overlap could otherwise make a small layer cost any amount of time.
    copied_ += length * width;
    if (copied_ > layer_.bytes) damaged("the layout of layer '", layer_.name, "' overlaps itself");
    const Layout::Run piece{static_cast<uint32_t>(source * width),
                            static_cast<uint32_t>(target * width),
                            static_cast<uint32_t>(length * width)};
    if (!layer_.layout.runs.empty() && extend(layer_.layout.runs.back(), piece)) return;
    budget_.spend(sizeof piece);
    layer_.layout.runs.push_back(piece);
  }

 private:
  static bool extend(Layout::Run& run, const Layout::Run& piece) {
    if (piece.target != run.target + run.count * run.length ||
        piece.source < run.source + run.length)
      return false;
    if (run.count == 1 && piece.source == run.source + run.length) {
      run.length += piece.length;
      return true;
    }
    if (piece.length != run.length) return false;
    if (run.count == 1) run.stride = piece.source - run.source;
    if (piece.source != run.source + run.count * run.stride) return false;
    ++run.count;
    return true;
  }

  Layer& layer_;
  CopyBudget& budget_;
  int64_t copied_ = 0;
};

uint32_t width_of(fb::ElementType type, const std::string& name) {
  switch (type) {
    case fb::ElementType::Unsigned8:
    case fb::ElementType::Signed8:
      return 1;
    case fb::ElementType::Unsigned16:
    case fb::ElementType::Signed16:
    case fb::ElementType::Half:
      return 2;
    case fb::ElementType::Signed32:
    case fb::ElementType::Single:
      return 4;
    default:
      fail(ErrorCode::kUnsupported, "layer '", name, "' has the unsupported element type ",
           static_cast<int>(type));
  }
}

std::vector<int64_t> extents_of(const fb::Box& box) {
  if (size_of(box.ranges()) == 0 || size_of(box.ranges()) > limits::kRank)
    damaged("a layer's shape is damaged");
  std::vector<int64_t> extents;
  for (const fb::Range* range : *box.ranges())
    extents.push_back(int64_t{range->last()} - range->first() + 1);
  return extents;
}

uint32_t checked_product(const std::vector<int64_t>& factors, const std::string& name) {
  int64_t product = 1;
  for (const int64_t factor : factors)
    if (factor < 1 || (product *= factor) > static_cast<int64_t>(limits::kTensorBytes))
      damaged("layer '", name, "' is empty, or larger than the limit of ", limits::kTensorBytes,
              " bytes");
  return static_cast<uint32_t>(product);
}

Layer read_sizes(const fb::Layer& stored, CopyBudget& budget) {
  Layer layer{budget.copy(stored.name())};
  layer.element_size = width_of(stored.type(), layer.name);
  std::vector<int64_t> factors = {stored.y(), stored.x(), stored.z()};
  if (stored.box()) factors = extents_of(*stored.box());
  factors.insert(factors.end(), {layer.element_size, stored.executions()});
  layer.bytes = checked_product(factors, layer.name);
  layer.padded_bytes = checked_product({stored.padded_bytes(), stored.executions()}, layer.name);
  if (layer.padded_bytes < layer.bytes) damaged("layer '", layer.name, "' does not fit its buffer");
  if (stored.type() == fb::ElementType::Signed8 || stored.type() == fb::ElementType::Signed16)
    layer.layout.flipped_width = layer.element_size;
  return layer;
}

int64_t entry(const flatbuffers::Vector<int32_t>* table, int64_t index) {
  if (index < 0 || index >= size_of(table)) damaged("a layer's layout table is too short");
  return table->Get(static_cast<uint32_t>(index));
}

void add_tiles(const fb::Layer& stored, const fb::Tiles& tiles, RunWriter& runs) {
  int64_t target = 0;
  for (int y = 0; y < stored.y(); ++y)
    for (int x = 0; x < stored.x(); ++x, target += stored.z()) {
      const int64_t tile = entry(tiles.tile_of_y(), y) + entry(tiles.tile_of_x(), x);
      const int64_t row = entry(tiles.row_of_y(), y) * entry(tiles.row_size_of_x(), x);
      runs.add(entry(tiles.tile_start(), tile) + row + entry(tiles.offset_of_x(), x), target,
               stored.z());
    }
}

/// One axis of a slice: how far it goes, and a step along it in the source and in the tensor.
struct Axis {
  int64_t extent, source_step, target_step;
};

void add_axes(std::span<const Axis> axes, int64_t source, int64_t target, RunWriter& runs) {
  if (axes.empty()) return runs.add(source, target, 1);
  const Axis& axis = axes.front();
  if (axes.size() == 1 && axis.source_step == 1) return runs.add(source, target, axis.extent);
  for (int64_t at = 0; at < axis.extent; ++at)
    add_axes(axes.subspan(1), source + at * axis.source_step, target + at * axis.target_step, runs);
}

void add_slice(const fb::Box& whole, const fb::Slice& slice, int64_t source, RunWriter& runs) {
  const std::vector<int64_t> sizes = extents_of(whole);
  const std::vector<int64_t> extents =
      slice.box() ? extents_of(*slice.box()) : std::vector<int64_t>();
  if (extents.size() != sizes.size()) damaged("a slice of an output layer has the wrong rank");
  std::vector<Axis> axes(sizes.size());
  int64_t target = 0, step = 1;
  for (auto axis = static_cast<uint32_t>(sizes.size()); axis-- > 0; step *= sizes[axis]) {
    const int64_t start =
        int64_t{slice.box()->ranges()->Get(axis)->first()} - whole.ranges()->Get(axis)->first();
    if (start < 0 || extents[axis] < 1 || start + extents[axis] > sizes[axis])
      damaged("a slice of an output layer lies outside it");
    axes[axis] = {extents[axis], entry(slice.strides(), axis), step};
    target += start * step;
  }
  add_axes(axes, source, target, runs);
}

void add_slices(const fb::Layer& stored, const fb::Slices& slices, int64_t width, RunWriter& runs) {
  if (!stored.box()) damaged("a sliced output layer has no shape");
  for (uint32_t index = 0; index < size_of(slices.slices()); ++index) {
    const int64_t offset = entry(slices.offsets(), index);
    if (offset % width != 0) damaged("a slice of an output layer starts inside an element");
    add_slice(*stored.box(), *slices.slices()->Get(index), offset / width, runs);
  }
}

[[noreturn]] void refuse_repeats(const Layer& layer) {
  fail(
      ErrorCode::kUnsupported, "layer '", layer.name,
      "' is padded or tiled and also moved several times in one inference, which is not supported");
}

bool is_straight(const Layout& layout) {
  return layout.runs.size() == 1 && layout.runs[0].count == 1 && layout.runs[0].source == 0 &&
         layout.runs[0].target == 0;
}

}  // namespace

Layer read_input_layer(const fb::Layer& stored, CopyBudget& budget) {
  Layer layer = read_sizes(stored, budget);
  if (stored.executions() > 1 && layer.padded_bytes != layer.bytes) refuse_repeats(layer);
  layer.layout.runs = {{0, 0, layer.bytes}};
  return layer;
}

Layer read_output_layer(const fb::Layer& stored, CopyBudget& budget) {
  Layer layer = read_sizes(stored, budget);
  RunWriter runs(layer, budget);
  const int64_t width = layer.element_size, executions = stored.executions();
  const int64_t elements = layer.bytes / width / executions;
  const fb::OutputLayer* output = stored.any_as_OutputLayer();
  const bool one_pixel = stored.y() == 1 && stored.x() == 1;

  if (output && output->slices() && (executions == 1 || !one_pixel)) {
    add_slices(stored, *output->slices(), width, runs);
  } else if (one_pixel) {
    for (int64_t turn = 0; turn < executions; ++turn)
      runs.add(turn * stored.padded_bytes() / width, turn * elements, elements);
    return layer;
  } else {
    if (!output || !output->tiles() ||
        checked_product({stored.y(), stored.x(), stored.z()}, layer.name) != elements)
      damaged("output layer '", layer.name, "' has no layout that fits it");
    add_tiles(stored, *output->tiles(), runs);
  }
  if (executions > 1) {
    if (!is_straight(layer.layout) || layer.padded_bytes != layer.bytes) refuse_repeats(layer);
    layer.layout.runs[0].length = layer.bytes;
  }
  return layer;
}

}  // namespace tpu
