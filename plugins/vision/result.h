#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/vision/frame/placement.h"
#include "tpuinfer/session.h"

namespace tpu::vision {

enum class Task { kAuto, kClassify, kDetect, kPose, kSegment, kRaw };

std::string_view to_string(Task task);

/// Fractions of the frame.
struct Box {
  float left = 0, top = 0, right = 0, bottom = 0;

  float width() const { return right - left; }
  float height() const { return bottom - top; }
};

float intersection_over_union(const Box& a, const Box& b);

/// In fractions of the frame.
struct Keypoint {
  float x = 0, y = 0, score = 0;

  bool seen() const { return score >= 0.2F; }
};

/// This many keypoints are a person, in COCO's order.
inline constexpr int kPersonKeypoints = 17;

struct Object {
  std::string label;
  int class_id = 0;
  float score = 0;
  Box box;  // within the frame
  std::optional<int> track;
  std::vector<Keypoint> keypoints;
};

struct ClassScore {
  std::string label;
  int class_id = 0;
  float score = 0;
};

struct ClassArea {
  std::string label;
  int class_id = 0;
  float area = 0;           // as a fraction of the frame
  bool background = false;  // reported, but not drawn
};

/// A class for each cell of a grid over the model's input.
struct Mask {
  int width = 0, height = 0;
  std::vector<uint8_t> classes;
  Placement placement;  // from fractions of the grid
};

struct RawTensor {
  Tensor description;
  Bytes bytes;
};

/// What one inference found. Its task decides which of the lists are in use.
struct Result {
  Task task = Task::kRaw;
  uint64_t sequence = 0;          // from 1, for each source of results
  std::optional<int64_t> pts_ns;  // of the frame that it was computed on
  int width = 0, height = 0;      // of that frame
  Backend backend = Backend::kCpu;
  double inference_ms = 0;

  std::vector<Object> objects;      // kDetect and kPose, best first
  std::vector<Object> candidates;   // below the threshold: for a tracker, never drawn or reported
  std::vector<ClassScore> classes;  // kClassify, best first
  std::vector<ClassArea> areas;     // kSegment, largest first; only these classes are drawn
  Mask mask;                        // kSegment
  std::vector<RawTensor> tensors;   // kRaw
};

/// One line of JSON, without the newline.
std::string to_json(const Result& result);

}  // namespace tpu::vision
