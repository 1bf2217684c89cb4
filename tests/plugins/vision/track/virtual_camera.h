#pragma once

#include <filesystem>
#include <opencv2/core.hpp>
#include <vector>

#include "plugins/vision/frame/frame.h"
#include "plugins/vision/result.h"
#include "plugins/vision/track/similarity.h"

namespace tpu::test {

/// A grey picture that repeats in every direction, and the objects in it, in its pixels.
struct World {
  cv::Mat picture;
  std::vector<vision::Object> objects;
};

/// A mosaic of a folder's JPEG and PNG files that have YOLO labels in a .txt file beside them.
World photographed_world(const std::filesystem::path& folder);
/// A drawn one, which needs no files.
World drawn_world();

/// The most that the camera does. Each motion swings to and fro, from a seeded phase.
struct Flight {
  double pan = 0;           // picture widths a second
  double roll = 0;          // degrees either way, and back in 3 s
  double zoom = 0;          // as a share, in and out in 4 s
  double shake = 0;         // picture widths either way, at about 7 Hz
  bool steady = false;      // the pan keeps its full speed and one direction
  int movers = 0;           // objects that cross the ground, at up to a third of a width a second
  double exposure = 0.008;  // seconds of motion blur
  double noise = 4;         // levels
  cv::Size size{640, 480};
  int seed = 1;
};

class VirtualCamera {
 public:
  VirtualCamera(const World& world, const Flight& flight);

  /// Grey, and valid until the next call.
  vision::Frame shoot(double time);
  /// The objects of which a third or more is in view, cut to it. `track` tells them apart.
  std::vector<vision::Object> truth(double time) const;
  /// From the world's pixels to frame widths.
  vision::Similarity view(double time) const;

 private:
  double swing(int which, double period, double time) const;
  cv::Rect2d mover(int index, double time) const;
  cv::Point tile_in_view(const vision::Similarity& now) const;
  void expose(double time, cv::Mat& picture) const;

  const World& world_;
  Flight flight_;
  cv::RNG random_;
  std::vector<double> phases_;
  cv::Mat ground_, pixels_, grain_;
};

}  // namespace tpu::test
