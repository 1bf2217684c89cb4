#pragma once

#include <condition_variable>
#include <optional>

#include "app/drone-feed/once/progress_bar.h"
#include "app/drone-feed/once/tally.h"
#include "app/drone-feed/outputs/outputs.h"
#include "app/drone-feed/video/annotator.h"
#include "app/drone-feed/video/encodable_format.h"
#include "app/drone-feed/video/movie.h"
#include "app/drone-feed/video/timeline.h"

namespace tpu::feed {

/// The program under --once. Unlike in a Feed, each stage waits for the next, so that every frame
/// of the file reaches every output, with the time that it has in the file.
class SinglePass {
 public:
  /// `limit` is how much of the video to go through; zero is all of it. Throws Error.
  SinglePass(Settings settings, Nanoseconds limit);
  ~SinglePass() { stop_frames(); }

  /// Runs the main loop until the video ends or something else quits it, and closes the outputs.
  /// What was done before a failure is kept, and the failure is then thrown.
  void run();
  void print_progress() const;

 private:
  void tick();
  void start_reading();
  void on_read(Frame frame);
  void open_movie(const GstVideoInfo& video);
  void on_clean(const Frame& frame);
  void on_annotated(Frame frame);
  void end_input();
  void stop_frames();
  void close_outputs();

  Settings settings_;
  const VideoFile file_;
  const Nanoseconds limit_, began_ = uptime();
  std::string damage_;  // why the file could not be read to its end
  bool reached_end_ = false;

  // The reader's thread's.
  FileTimeline timeline_;
  EncodableFormat format_;

  mutable std::mutex mutex_;  // covers the rest of this group
  std::condition_variable changed_;
  uint64_t read_ = 0, done_ = 0;  // frames
  std::optional<Nanoseconds> start_;
  Nanoseconds end_{0};  // of the last frame that is done
  bool is_ready_ = false, input_ended_ = false, stopping_ = false;

  std::atomic<bool> is_writing_ = false;

  // The annotator's thread's.
  Tally tally_;
  Switches overlay_switch_{{.overlay = settings_.switches.overlay}};
  bool shows_boxes_ = true;

  std::optional<Movie> movie_;
  std::optional<Annotator> annotator_;
  Outputs outputs_;
  std::optional<Pipeline> reader_;
  std::optional<ProgressBar> bar_;
};

}  // namespace tpu::feed
