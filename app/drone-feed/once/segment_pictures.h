#pragma once

#include <filesystem>
#include <fstream>
#include <vector>

#include "app/drone-feed/base/pipeline.h"

namespace tpu::feed {

/// Takes the H.264 pictures out of a segment's MPEG-TS, each with its true time. GStreamer's own
/// demuxer shortens any gap to half a second, which would part all later frames from their log.
class SegmentPictures {
 public:
  /// `first_frame` is the time on the recorder's clock at which the segment began, if that is
  /// known.
  SegmentPictures(const std::filesystem::path& path, std::optional<Nanoseconds> first_frame);

  /// From an appsrc to raw frames, whose times count from the segment's start.
  static Chain chain();
  /// Gives that appsrc a picture whenever it asks. This must outlive it.
  void feed(GstElement* appsrc);
  /// Once the pipeline has stopped: whether it had bytes that are no packets.
  bool is_damaged() const { return is_damaged_; }

 private:
  struct Picture {
    int64_t ticks;
    std::vector<uint8_t> bytes;
  };

  std::optional<Picture> next();
  void push_next(GstElement* appsrc);

  std::ifstream file_;
  std::optional<int64_t> first_ticks_;
  std::optional<int> stream_;
  std::optional<Picture> partial_;
  bool is_damaged_ = false, has_begun_ = false;
};

}  // namespace tpu::feed
