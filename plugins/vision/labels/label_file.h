#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tpuinfer/tensor.h"

namespace tpu::vision {

/// The largest label file that is read. ImageNet-21k's, with 21,843 classes, is half a megabyte.
inline constexpr size_t kLabelFileBytes = size_t{4} << 20;
/// Class numbers are below this.
inline constexpr int kMaxClasses = 100000;

struct LabelFile {
  /// By class number; empty where the file skips one.
  std::vector<std::string> names;
  /// For a plain list with blank lines in it: the names if each of those stands for a class.
  std::vector<std::string> names_by_line;

  /// What an Ultralytics export says of its model: "detect", "pose", "segment", "obb", "classify".
  std::string task;
  int keypoint_width = 0;  // values for each keypoint, if stated

  /// Throws Error for a class number that is too large, or that has another name already.
  void set_name(int class_id, std::string_view name);
};

/// Reads plain or indexed text, YAML, JSON or a Python dictionary, whichever the content is.
/// Throws Error, naming `source`, for anything else.
LabelFile parse_label_file(ByteView bytes, std::string_view source);

}  // namespace tpu::vision
