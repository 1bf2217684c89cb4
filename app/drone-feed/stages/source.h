#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "app/drone-feed/base/pipeline.h"
#include "app/drone-feed/config/settings.h"
#include "app/drone-feed/stages/timeline.h"

namespace tpu::feed {

/// A camera, a looping file, a URL or the demo flight, reopened for as long as it fails.
class Source {
 public:
  /// Throws Error for a source that is missing and is not to be waited for.
  Source(const Settings& settings, FrameHandler on_frame);
  ~Source();

  void open();
  void close();
  /// Notices silence, and retries.
  void tick();

  const std::string& name() const { return name_; }
  /// Whether it has failed or fallen silent, and has given no frame since.
  bool is_lost() const { return lost_; }
  /// A camera that is there and gives nothing, which only a new process might cure.
  bool is_stuck() const { return lost_ && camera_present_; }
  uint64_t frames() const { return frames_; }

 private:
  void on_failure(const std::string& reason);
  void on_end();
  void take(Frame frame);
  void adopt_format(GstCaps* caps);
  bool has_known_length() const;

  const Settings settings_;
  const SourceKind kind_;
  FrameHandler on_frame_;
  std::string name_;
  bool camera_present_ = false;
  bool reported_ = false;  // the loss
  Nanoseconds retry_at_{0};
  uint64_t frames_at_rewind_ = 0;
  uint64_t frames_at_open_ = 0;

  std::atomic<bool> lost_ = false;
  std::atomic<uint64_t> frames_ = 0;
  std::atomic<Nanoseconds> last_activity_{};

  // The streaming thread's, while there is a pipeline.
  Timeline timeline_;
  Owned<GstCaps> offered_, format_;
  Nanoseconds interval_{0};
  std::optional<bool> paced_;

  std::mutex mutex_;  // covers closing_
  std::condition_variable wake_;
  bool closing_ = false;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace tpu::feed
