#pragma once

#include <gst/rtsp-server/rtsp-server.h>

#include <memory>

#include "app/drone-feed/base/pipeline.h"
#include "app/drone-feed/config/settings.h"

namespace tpu::feed {

inline constexpr const char* kStreamPath = "/feed";

std::string stream_url(const Endpoint& server);

/// Serves the one encoded stream. Each viewer has a payloader and a queue of its own, so it starts
/// on a keyframe, and a stalled one delays nobody.
class RtspServer {
 public:
  /// Opens the port, or throws Error. `on_new_viewer` is called on any thread.
  RtspServer(const RtspSettings& settings, std::function<void()> on_new_viewer);
  ~RtspServer();

  /// With the port that was picked.
  Endpoint endpoint() const { return local_endpoint(socket_.get()); }
  void push(const Frame& frame);
  /// Ends the sessions of viewers that have gone silent.
  void tick();
  size_t viewers() const;

 private:
  void accept();

  int max_connections_;
  std::shared_ptr<struct Audience> audience_;
  Owned<GSocket> socket_;
  Owned<GstRTSPServer> server_;
  Owned<GstRTSPSessionPool> sessions_;
  Watch listener_;
};

}  // namespace tpu::feed
