#pragma once

#include <array>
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
std::string_view to_string(Fit fit);

/// Fractions of the frame.
struct Box {
  float left = 0, top = 0, right = 0, bottom = 0;

  float width() const { return right - left; }
  float height() const { return bottom - top; }
  bool operator==(const Box&) const = default;
};

inline constexpr Box kWholeFrame{0, 0, 1, 1};
/// A side's opposite is two places on.
inline constexpr float Box::*kBoxSides[] = {&Box::left, &Box::top, &Box::right, &Box::bottom};
/// A side of a box that is within this share of a tile from its edge may have been cut by it.
inline constexpr float kTileMargin = 0.02F;

inline bool overlap(const Box& a, const Box& b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}
/// It is inside out if the two do not overlap.
Box intersection(const Box& a, const Box& b);
Box enclosing(const Box& a, const Box& b);
float intersection_over_union(const Box& a, const Box& b);
float share_inside(const Box& part, const Box& whole);
/// Which of kBoxSides a region's edges cut, or come close to. The frame's own edges do not count.
std::array<bool, 4> cut_sides(const Box& box, const Box& region);
/// Whether none is.
bool fits_in(const Box& box, const Box& region);

/// In fractions of the frame.
struct Keypoint {
  float x = 0, y = 0, score = 0;

  bool seen() const { return score >= 0.2F; }
};

/// This many keypoints are a person, in COCO's order.
inline constexpr int kPersonKeypoints = 17;

struct ClassScore {
  std::string label;
  int class_id = 0;
  float score = 0;
};

/// The kinds of region that an object was found in. One that is lost on the other kind is not gone.
struct FoundIn {
  bool tile = false, whole_frame = true;

  bool any() const { return tile || whole_frame; }
  void operator|=(FoundIn other) { *this = {tile || other.tile, whole_frame || other.whole_frame}; }
};

struct Object {
  std::string label;
  int class_id = 0;
  float score = 0;
  Box box;  // within the frame
  std::optional<int> track;
  std::vector<Keypoint> keypoints;
  std::vector<ClassScore> classes;  // from a second model, best first
  FoundIn found_in;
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

/// What was found on one frame. Its task decides which of the lists are in use.
struct Result {
  Task task = Task::kRaw;
  uint64_t sequence = 0;          // from 1, for each source of results
  std::optional<int64_t> pts_ns;  // of the frame that it was computed on
  int width = 0, height = 0;      // of that frame
  Backend backend = Backend::kCpu;
  double inference_ms = 0;
  float threshold = 0;  // that was in force. A track's score may lie below it

  std::vector<Object> objects;      // kDetect and kPose, best first
  std::vector<Object> candidates;   // below the threshold: for a tracker, never drawn or reported
  std::vector<ClassScore> classes;  // kClassify, best first
  std::vector<ClassArea> areas;     // kSegment, largest first; only these classes are drawn
  Mask mask;                        // kSegment
  std::vector<RawTensor> tensors;   // kRaw

  std::vector<Box> regions;      // that the model was shown, unless that was just the whole frame
  bool partial = false;          // they are only some of the frame's tiles
  std::vector<Object> glimpses;  // then, the boxes that their edges cut: never drawn or reported
};

inline bool has_objects(const Result& result) {
  return result.task == Task::kDetect || result.task == Task::kPose;
}

/// One line of JSON, without the newline. `file` names the picture, if it is not empty.
std::string to_json(const Result& result, std::string_view file = {});

}  // namespace tpu::vision
