#pragma once

#include "app/drone-feed/program.h"
#include "app/drone-feed/video/video_file.h"

namespace tpu::feed {

/// What a single pass reads: one file, or the segments of a recording in turn. While a pipeline
/// runs, only its thread uses this.
class Reel {
 public:
  virtual ~Reel() = default;

  virtual const VideoFile& file() const = 0;
  /// From the present file to raw frames.
  virtual Chain chain() const = 0;
  /// Before a pipeline of that chain starts.
  virtual void connect(Pipeline& /*pipeline*/) {}
  /// Gives a frame its times, and tells the footage and the telemetry of it.
  virtual Frames::Timing place(std::optional<Nanoseconds> stamp, Nanoseconds interval) = 0;
  /// Once the pipeline has stopped, for that reason if it failed. False if there is no other file.
  /// It clears a reason that it has dealt with.
  virtual bool advance(std::string& /*damage*/) { return false; }
};

/// Whether the source is a folder, or one segment with its log beside it.
bool is_recording(const std::string& source);
/// Each throws Error.
std::unique_ptr<Reel> open_recording(const Settings& settings, Program& program);
std::unique_ptr<Reel> open_video(const Settings& settings, Program& program);

}  // namespace tpu::feed
