#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "app/drone-feed/base/part.h"
#include "app/drone-feed/video/capture.h"
#include "app/drone-feed/video/encodable_format.h"
#include "app/drone-feed/video/scan.h"
#include "app/drone-feed/video/stream_inspector.h"
#include "app/drone-feed/video/timeline.h"
#include "app/drone-feed/video/video_settings.h"

namespace tpu::feed {

/// A camera, a looping file, a URL or the demo flight, reopened for as long as it fails.
class Source final : public Part {
 public:
  /// Throws Error if the source is missing. It opens nothing.
  static void check(const VideoSettings& settings);

  /// It opens once its loop runs.
  Source(const VideoSettings& settings, Capture& capture, Frames& frames);
  ~Source() override;

  void describe(Status& status) const override;
  void announce() const override;

 private:
  void open();
  void close();
  void tick();
  void on_error(const std::string& reason);
  void on_failure(std::string reason);
  void give_up_sensor_mode(const std::string& reason);
  void on_end();
  void reopen_for(Payload payload);
  void note_scan(const Frame& frame);
  void take(Frame frame);
  bool has_known_length() const;
  bool is_silent(bool patiently) const;
  /// Whether it has failed or fallen silent, and has given no frame since.
  bool is_lost() const { return failed_ || is_silent(false); }

  Loop& loop_ = Loop::current();
  VideoSettings settings_;
  const SourceKind kind_;
  Capture& capture_;
  Frames& pictures_;
  Payload payload_ = Payload::kUnknown;
  ScanFormat scan_format_ = ScanFormat::kRgb;
  bool asks_for_scan_ = false;
  std::string scan_refusal_;  // until the pilot has been told
  bool reported_ = false;     // the loss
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

  mutable std::mutex mutex_;  // held to change the four below, and to read them off the loop
  std::string name_, fault_, scan_;
  bool closing_ = false;
  std::condition_variable wake_;
  std::optional<StreamInspector> inspector_;
  std::unique_ptr<Pipeline> pipeline_;
  Watch ticker_;
};

}  // namespace tpu::feed
