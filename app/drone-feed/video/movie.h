#pragma once

#include <atomic>
#include <filesystem>

#include "app/drone-feed/base/pipeline.h"
#include "app/drone-feed/video/video_file.h"

namespace tpu::feed {

/// An MP4 that phones and browsers play, of the pictures that it is given and the sound of the file
/// that they came from. It has another name until it is whole, so a failure costs no earlier file.
class Movie {
 public:
  /// Throws Error if that file cannot be written. A later failure ends the main loop.
  Movie(std::string name, VideoFile original, int bitrate_kbps);

  /// Before the first push(), with that picture's format.
  void open(const GstVideoInfo& video);
  /// From one other thread. It waits for the encoder, so that no picture is lost.
  void push(Frame frame) { writer_->push(std::move(frame)); }
  /// After the last push(). It runs the main loop until the file is whole, and throws Error if that
  /// fails. The sound is cut at `end`.
  void finish(Nanoseconds end);
  bool has_failed() const { return has_failed_; }

 private:
  /// A new, empty file, which is removed at the end if it is still there.
  struct Draft {
    explicit Draft(const std::filesystem::path& beside);
    Draft(const Draft&) = delete;
    ~Draft() { unlink(path.c_str()); }

    std::string path;
  };

  void add_sound();
  void take_sound(Frame frame);
  void on_failure(const std::string& reason);

  const std::string name_;
  const std::filesystem::path path_;
  const VideoFile original_;
  const int bitrate_kbps_;  // 0 for a constant quality
  Draft draft_, samples_;   // the muxer keeps the samples aside, to put its index before them
  std::atomic<Nanoseconds> sound_end_ = Nanoseconds::max();
  bool has_failed_ = false, is_whole_ = false;
  bool sound_has_begun_ = false;  // the sound's thread's
  Owned<GstElement> sound_inlet_;
  // The writer ends first, as the sound's thread may be waiting for it.
  std::unique_ptr<Pipeline> sound_reader_, writer_;
};

}  // namespace tpu::feed
