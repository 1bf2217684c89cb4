#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "app/drone-feed/outputs/recorder.h"
#include "app/drone-feed/outputs/retried_output.h"
#include "app/drone-feed/outputs/rtsp_server.h"
#include "app/drone-feed/stages/encoder.h"

namespace tpu::feed {

/// Everywhere that the picture goes. Each output has a queue of its own, so none stalls another.
class Outputs {
 public:
  /// Throws Error for a port or a folder that cannot be had.
  explicit Outputs(const Settings& settings);
  ~Outputs();

  /// Takes a finished picture, from any thread.
  void push(Frame frame);
  void add_result(std::string_view json);
  void tick();
  /// Lets the queued frames through, and closes the recording.
  void finish();

  /// Pictures that have left the encoder or, if there is none, have gone to the display.
  uint64_t delivered() const { return delivered_; }
  /// Of the last picture that was pushed.
  std::optional<GstVideoInfo> format() const;
  /// Each is null if the settings leave it out.
  Encoder* encoder() const { return encoder_.get(); }
  const RtspServer* rtsp() const { return rtsp_.get(); }
  const Recorder* recorder() const { return recorder_.get(); }

 private:
  void distribute(const Frame& encoded);

  std::atomic<uint64_t> delivered_ = 0;
  mutable std::mutex mutex_;  // covers the two below, and keeps pictures in order
  Nanoseconds last_time_{0};
  Owned<GstCaps> format_;
  std::unique_ptr<Encoder> encoder_;
  std::unique_ptr<RtspServer> rtsp_;
  std::unique_ptr<RetriedOutput> udp_, display_;
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace tpu::feed
