#pragma once

#include <atomic>
#include <functional>

#include "app/drone-feed/video/plans.h"

namespace tpu::feed {

/// Watches what a uridecodebin receives, for what that cannot tell by itself. It must outlive the
/// pipeline's streaming threads.
class StreamInspector {
 public:
  /// `on_payload` is called at most once, on a streaming thread.
  StreamInspector(GstElement* decoder, const std::string& location,
                  std::function<void(Payload)> on_payload);

  bool saw_only_sound() const { return saw_sound_ && !saw_video_; }

 private:
  struct RtpPacket {
    uint32_t stream = 0;
    uint16_t sequence = 0;
  };

  static void on_element(GstBin* top, GstBin* bin, GstElement* element, StreamInspector* self);
  static gboolean on_stream(GstElement* decoder, GstPad* pad, GstCaps* caps, StreamInspector* self);
  static GstPadProbeReturn on_http(GstPad* pad, GstPadProbeInfo* info, gpointer self);
  static GstPadProbeReturn on_datagram(GstPad* pad, GstPadProbeInfo* info, gpointer self);

  std::function<void(Payload)> on_payload_;
  std::atomic<bool> saw_sound_ = false, saw_video_ = false;
  bool is_multipart_ = false;
  std::optional<RtpPacket> last_packet_;
};

}  // namespace tpu::feed
