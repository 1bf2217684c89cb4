#pragma once

#include "plugins/vision/analyzer.h"

namespace tpu::vision {

/// Files what a decoder finds, best first, as a result's objects or candidates.
class ObjectList {
 public:
  ObjectList(const Placement& placement, const DecodeSettings& settings, Result& result)
      : placement_(placement), settings_(settings), result_(result) {}

  /// The lowest score that is of any use.
  float floor() const;
  /// Whether neither this score nor any lower one can still be filed.
  bool closed_to(float score) const;
  /// Positions are fractions of the model's input. It drops an object of a class that is not
  /// wanted, or that lies outside the frame.
  void add(int class_id, float score, const Box& box, std::vector<Keypoint> keypoints = {});

 private:
  std::vector<Object>& list_for(float score) const;

  const Placement& placement_;
  const DecodeSettings& settings_;
  Result& result_;
};

/// The box around the keypoints that were seen, or around all if hardly any were.
Box box_around(const std::vector<Keypoint>& keypoints);

}  // namespace tpu::vision
