// What the operators before a YOLO model's output show of it. The Edge TPU operator hides them.
#pragma once

#include <optional>
#include <vector>

#include "tpuinfer/graph.h"

namespace tpu::vision {

/// A run of channels that was joined to others to make the output.
struct HeadPart {
  int width = 0;
  std::optional<OpCode> source;  // the operator that made it
};

/// In the order of the channels. A single part if no joining can be seen.
std::vector<HeadPart> head_parts(const Graph& graph, int output, int channels);

enum class BoxShape { kUnknown, kCentres, kCorners };

/// Corners are the anchor minus and plus a distance. A centre and a size need two distances each.
BoxShape box_shape(const Graph& graph, int output);

/// Anchors for each cell, if that many anchors cover an input of this size at two or more of the
/// usual strides: 1 from YOLOv6 on, 3 before. Otherwise 0.
int anchors_per_cell(int anchors, int width, int height);

}  // namespace tpu::vision
