#pragma once

#include <string>
#include <string_view>

#include "app/drone-feed/base/loop.h"
#include "app/drone-feed/base/owned.h"

namespace tpu::feed {

/// systemd's notification protocol. Outside a service it does nothing.
class Notifier {
 public:
  Notifier();

  /// A line such as "READY=1".
  void send(std::string_view message) const;
  /// Feeds the watchdog if the count has risen since it was last fed.
  void report_frames(uint64_t count);

 private:
  std::string path_;
  Descriptor socket_;
  Nanoseconds interval_{0}, last_fed_{0};
  uint64_t last_count_ = 0;
};

}  // namespace tpu::feed
