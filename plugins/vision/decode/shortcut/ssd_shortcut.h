#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "plugins/vision/decode/shortcut/chip_table.h"
#include "plugins/vision/decode/values.h"
#include "tpuinfer/host_graph.h"

namespace tpu::vision {

/// Boxes, classes, scores and count.
using Detections = std::array<Values, 4>;

/// Finds the promising anchors of a compiled SSD in the chip's own bytes, and runs
/// TFLite_Detection_PostProcess on those alone. A box is only ever suppressed by a better one, so
/// every detection that reaches the floor comes out as from the whole graph.
class SsdShortcut {
 public:
  /// Nothing unless the operator reads the chip's outputs, as they are or dequantised.
  static std::optional<SsdShortcut> plan(const Graph& graph, const Operator& post_process,
                                         int classes);

  /// Nothing if the chip's bytes cannot be read in place, or if very many anchors reach the floor.
  /// If some `classes` are named, an anchor that has none of them may be left out, and then neither
  /// hides a box nor takes up one of the operator's rows.
  std::optional<Detections> detect(Outputs& outputs, float floor, std::span<const int> classes);

 private:
  /// The operator for a number of anchors. Those past `used` have the lowest scores.
  struct Batch {
    HostGraph host;
    size_t capacity, used;
  };

  SsdShortcut(const Graph& graph, int codes, int scores, const Tensor& anchors, size_t classes);

  ChipTable codes_, scores_;
  const Tensor *score_tensor_, *anchors_;
  size_t classes_;
  std::vector<Batch> batches_;  // smallest first
};

}  // namespace tpu::vision
