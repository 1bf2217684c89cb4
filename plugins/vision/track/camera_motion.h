#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "plugins/vision/result.h"
#include "plugins/vision/track/similarity.h"
#include "plugins/vision/track/thumbnail.h"

namespace tpu::vision {

struct CameraMotion {
  /// Takes a point of the scene from the last frame to this one. Both axes are in frame widths,
  /// from the top left corner. No motion if it is not known.
  Similarity scene;
  float confidence = 0;  // up to 1

  bool known() const { return confidence > 0; }
};

/// The motion into a frame, as one element hands it to the next.
struct FrameMotion {
  CameraMotion camera;
  std::optional<int64_t> since_pts_ns;  // of the frame before
};

/// Measures shift, roll and zoom between consecutive frames of one format.
class MotionEstimator {
 public:
  explicit MotionEstimator(const FrameFormat& format);

  const FrameFormat& format() const { return format_; }
  /// `objects` are in the last frame. They may move by themselves, so they have less of a say.
  CameraMotion measure(const Frame& frame, std::span<const Object> objects = {});
  /// The next frame does not follow the last.
  void forget();

 private:
  struct Corner {
    int left, top;
  };
  struct Flow {
    Vector from, to;
    float weight;
  };

  Vector to_widths(Vector pixels) const;
  Vector to_pixels(Vector widths) const;
  template <class Find>
  void collect_flows(std::span<const Corner> corners, std::span<const Object> objects,
                     const Find& find);
  CameraMotion follow_patches(std::span<const Object> objects);
  float support(const Similarity& motion) const;
  Similarity most_supported() const;
  CameraMotion refine(const Similarity& rough) const;

  FrameFormat format_;
  Thumbnail previous_, current_;
  bool has_previous_ = false;
  Vector pixel_;  // a thumbnail pixel's width and height, in frame widths
  std::array<std::vector<Corner>, 4> quarters_;  // of the patches: each has every fourth diagonal
  Similarity last_;
  std::vector<Flow> flows_;
  float total_weight_ = 0;  // of the patches that had detail, found or not
};

}  // namespace tpu::vision
