#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "app/drone-feed/base/pipeline.h"
#include "app/drone-feed/base/supervisor.h"
#include "app/drone-feed/config/settings.h"
#include "app/drone-feed/video/encodable_format.h"
#include "app/drone-feed/video/stream_inspector.h"
#include "app/drone-feed/video/timeline.h"

namespace tpu::feed {

/// A camera, a looping file, a URL or the demo flight, reopened for as long as it fails.
class Source final : public Part {
 public:
  /// Throws Error if the source is missing. It opens nothing.
  static void check(const Settings& settings);

  /// With each frame comes how far into the video it is, which starts again when a file loops.
  using Handler = std::function<void(Frame, Nanoseconds into_video)>;

  /// It opens once its loop runs.
  Source(const Settings& settings, Handler on_frame);
  ~Source() override;

  /// Any thread may call these.
  std::string name() const;
  /// Why the last attempt failed, if no frame has come since.
  std::string fault() const;
  /// Whether it has failed or fallen silent, and has given no frame since.
  bool is_lost() const;
  /// A camera that worked, is still there and now gives nothing, which a new process might cure.
  bool is_stuck() const { return is_lost() && camera_present_ && frames_ > 0; }

 private:
  void open();
  void close();
  void tick();
  void on_failure(std::string reason);
  void give_up_sensor_mode(const std::string& reason);
  void on_end();
  void reopen_for(Payload payload);
  void take(Frame frame);
  bool has_known_length() const;
  bool is_silent(bool patiently) const;

  Loop& loop_ = Loop::current();
  Settings settings_;
  const SourceKind kind_;
  Handler on_frame_;
  Payload payload_ = Payload::kUnknown;
  bool reported_ = false;  // the loss
  Nanoseconds retry_at_{0};
  uint64_t frames_at_rewind_ = 0;
  uint64_t frames_at_open_ = 0;

  std::atomic<bool> failed_ = false, camera_present_ = false;
  std::atomic<uint64_t> frames_ = 0;
  std::atomic<Nanoseconds> last_activity_ = uptime();

  // The streaming thread's, while there is a pipeline.
  Timeline timeline_;
  EncodableFormat format_{settings_.camera.fps};
  std::optional<bool> paced_;
  std::optional<Nanoseconds> video_start_;

  mutable std::mutex mutex_;  // held to change the three below, and to read them off the loop
  std::string name_, fault_;
  bool closing_ = false;
  std::condition_variable wake_;
  std::optional<StreamInspector> inspector_;
  std::unique_ptr<Pipeline> pipeline_;
  Watch ticker_;
};

}  // namespace tpu::feed
