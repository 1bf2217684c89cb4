#pragma once

#include <condition_variable>
#include <optional>

#include "app/drone-feed/config/command_line.h"
#include "app/drone-feed/once/progress_bar.h"
#include "app/drone-feed/once/tally.h"
#include "app/drone-feed/program.h"
#include "app/drone-feed/video/encodable_format.h"
#include "app/drone-feed/video/movie.h"
#include "app/drone-feed/video/timeline.h"
#include "app/drone-feed/video/video_settings.h"

namespace tpu::feed {

/// The program under --once. Unlike in a Feed, each stage waits for the next, so that every frame
/// of the file reaches every output, with the time that it has in the file.
class SinglePass {
 public:
  /// Throws Error.
  SinglePass(Program& program, const CommandLine& line, const Settings& settings);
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
  void on_drawn(const Frame& frame);
  void end_input();
  void stop_frames();
  void close_outputs();

  Program& program_;
  const Settings settings_;
  const VideoSettings video_ = VideoSettings::of(settings_);
  const VideoFile file_;
  const Nanoseconds limit_, began_ = uptime();  // a limit of zero is all of the video
  std::string damage_;                          // why the file could not be read to its end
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

  std::stop_source patience_;  // of the parts' inboxes
  Tally tally_;                // the annotator's thread's
  std::optional<Movie> movie_;
  Subscription drawn_;
  std::optional<Pipeline> reader_;
  std::optional<ProgressBar> bar_;
};

}  // namespace tpu::feed
