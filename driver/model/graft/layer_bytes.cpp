#include "driver/model/graft/layer_bytes.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <optional>

namespace tpu::graft {
namespace {

constexpr size_t kLanes = 4;
using Cell = std::array<uint8_t, kLanes>;

size_t round_up(size_t count, size_t step) { return (count + step - 1) / step * step; }

template <class T>
Cell cell_of(T value) {
  Cell cell{};
  static_assert(sizeof value == sizeof cell);
  std::memcpy(cell.data(), &value, sizeof value);
  return cell;
}

/// The three kinds of layer, as one.
class Weights {
 public:
  Weights(const Graph& graph, const Operator& op)
      : input_(graph.tensors[op.inputs[0]]),
        weights_(graph.tensors[op.inputs[1]]),
        bias_(op.inputs.size() > 2 && op.inputs[2] != kNoTensor ? &graph.tensors[op.inputs[2]]
                                                                : nullptr),
        output_(graph.tensors[op.outputs[0]]),
        depthwise_(op.code == OpCode::kDepthwiseConv2D) {
    const Shape& shape = weights_.shape;
    if (shape.size() != (op.code == OpCode::kFullyConnected ? 2U : 4U)) return;
    channels_ = depthwise_ ? shape.back() : shape.front();
    depth_ = depthwise_ ? 1 : shape.back();
    taps_ = weights_.elements() / channels_ / depth_;
  }

  bool understood() const {
    const size_t scales = weights_.quantization.scales.size();
    return channels_ > 0 && (scales == 1 || scales == channels_) &&
           (weights_.type == DataType::kUint8 || weights_.type == DataType::kInt8) &&
           (!bias_ || (bias_->type == DataType::kInt32 && bias_->constant() &&
                       bias_->elements() == channels_));
  }
  size_t channels() const { return channels_; }
  bool order_matters() const { return taps_ > 1 && depth_ > kLanes; }
  size_t block_width(size_t padded_channels) const {
    if (depthwise_ || padded_channels <= kLanes) return kLanes;
    return std::min<size_t>(round_up(padded_channels, 16), 64);
  }
  size_t rows() const { return (per_channel() ? 3 : 1) + taps_ * depth_groups(); }

  /// One channel's cell of each row. With no channel, it is what pads a group of them.
  std::vector<std::optional<Cell>> column(std::optional<size_t> channel, bool taps_first) const {
    const size_t scale = per_channel() ? channel.value_or(0) : 0;
    const auto zero = static_cast<uint8_t>(weights_.quantization.zero_points[scale] ^ flip());
    std::vector<std::optional<Cell>> cells;
    const auto add_if_used = [&](Cell cell) {
      if (per_channel()) cells.push_back(channel ? std::optional(cell) : std::nullopt);
    };
    add_if_used(
        cell_of(input_.scale() * weights_.quantization.scales[scale] * (1 / output_.scale())));
    cells.emplace_back(cell_of(bias_ && channel ? elements_of<int32_t>(bias_->data)[*channel] : 0));
    add_if_used(cell_of(int32_t{zero}));
    for (size_t row = 0; row < taps_ * depth_groups(); ++row) {
      Cell cell{zero, zero, zero, zero};
      if (channel)
        fill(cell, *channel, taps_first ? row / depth_groups() : row % taps_,
             taps_first ? row % depth_groups() : row / taps_);
      cells.emplace_back(cell);
    }
    return cells;
  }

 private:
  bool per_channel() const { return weights_.quantization.scales.size() > 1; }
  size_t depth_groups() const { return round_up(depth_, kLanes) / kLanes; }
  uint8_t flip() const { return weights_.type == DataType::kInt8 ? 0x80 : 0; }

  void fill(Cell& cell, size_t channel, size_t tap, size_t depth_group) const {
    // A depthwise row is a 4 x 4 matrix, with the weights on its diagonal.
    if (depthwise_) {
      cell[channel % kLanes] = weights_.data[tap * channels_ + channel] ^ flip();
      return;
    }
    const size_t first = depth_group * kLanes;
    for (size_t lane = 0; lane < kLanes && first + lane < depth_; ++lane)
      cell[lane] = weights_.data[(channel * taps_ + tap) * depth_ + first + lane] ^ flip();
  }

  const Tensor &input_, &weights_, *bias_, &output_;
  bool depthwise_;
  size_t channels_ = 0, taps_ = 0, depth_ = 0;
};

}  // namespace

bool has_weights(const Graph& graph, const Operator& op) {
  return (op.code == OpCode::kConv2D || op.code == OpCode::kDepthwiseConv2D ||
          op.code == OpCode::kFullyConnected) &&
         (op.inputs.size() == 2 || op.inputs.size() == 3) && op.inputs[0] != kNoTensor &&
         op.inputs[1] != kNoTensor && graph.tensors[op.inputs[1]].constant();
}

std::vector<Arrangement> possible_arrangements(const Graph& graph, const Operator& op) {
  const Weights weights(graph, op);
  if (!weights.understood()) return {};
  std::vector<size_t> groups = {weights.channels()};
  // A RESHAPE that splits the channels, as into a detector's anchors, may be done by the layer.
  for (const Operator& next : graph.operators) {
    if (next.code != OpCode::kReshape || next.inputs.empty() || next.outputs.empty() ||
        next.inputs[0] != op.outputs[0])
      continue;
    const Shape& shape = graph.tensors[next.outputs[0]].shape;
    const size_t group = shape.empty() ? 0 : shape.back();
    if (group % kLanes != 0 && weights.channels() % group == 0 &&
        std::ranges::count(groups, group) == 0)
      groups.push_back(group);
  }
  std::vector<Arrangement> arrangements;
  for (const size_t group : groups) {
    arrangements.push_back({group, true});
    if (weights.order_matters()) arrangements.push_back({group, false});
  }
  return arrangements;
}

LayerBytes::LayerBytes(const Graph& graph, const Operator& op, const Arrangement& arrangement) {
  const Weights weights(graph, op);
  const size_t padded_group = round_up(arrangement.group, kLanes);
  const size_t columns = weights.channels() / arrangement.group * padded_group;
  const size_t width = weights.block_width(columns), rows = weights.rows();
  bytes_.assign(round_up(columns, width) * rows * kLanes, kAny);
  for (size_t column = 0; column < columns; ++column) {
    std::optional<size_t> channel;
    if (column % padded_group < arrangement.group)
      channel = column / padded_group * arrangement.group + column % padded_group;
    size_t at = column / width * width * rows + column % width;
    for (const std::optional<Cell>& cell : weights.column(channel, arrangement.taps_first)) {
      if (cell) std::ranges::copy(*cell, &bytes_[at * kLanes]);
      at += width;
    }
  }
}

std::vector<ByteView> LayerBytes::find_in(ByteView parameters) const {
  if (parameters.size() < bytes_.size()) return {};
  constexpr size_t kLongestNeedle = 4096;
  const auto head = std::span(bytes_).first(std::min(bytes_.size(), kLongestNeedle));
  const Bytes needle(head.begin(), std::ranges::find(head, kAny));
  const std::boyer_moore_horspool_searcher searcher(needle.begin(), needle.end());

  const ByteView starts = parameters.first(parameters.size() - bytes_.size() + needle.size());
  std::vector<ByteView> places;
  for (auto at = starts.begin(); places.size() < 2; ++at) {
    at = std::search(at, starts.end(), searcher);
    if (at == starts.end()) break;
    const ByteView place = parameters.subspan(at - starts.begin(), bytes_.size());
    if (matches(place)) places.push_back(place);
  }
  return places;
}

bool LayerBytes::matches(ByteView place) const {
  return std::ranges::equal(
      bytes_, place, [](int16_t ours, uint8_t byte) { return ours == kAny || ours == byte; });
}

void LayerBytes::write(std::span<uint8_t> place) const {
  for (size_t at = 0; at < bytes_.size(); ++at)
    if (bytes_[at] != kAny) place[at] = static_cast<uint8_t>(bytes_[at]);
}

}  // namespace tpu::graft
