#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "app/drone-feed/base/loop.h"
#include "app/drone-feed/base/owned.h"

namespace tpu::feed {

/// systemd's notification protocol. Outside a service it does nothing.
class Notifier {
 public:
  Notifier() {
    const char* path = g_getenv("NOTIFY_SOCKET");
    if (!path || !*path) return;
    path_ = path;
    if (path_[0] == '@') path_[0] = '\0';
    socket_ = Descriptor(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (const char* limit = g_getenv("WATCHDOG_USEC")) {
      const std::chrono::microseconds quarter(g_ascii_strtoull(limit, nullptr, 10) / 4);
      interval_ = std::min<std::chrono::microseconds>(quarter, std::chrono::seconds(1));
    }
  }

  /// A line such as "READY=1".
  void send(std::string_view message) const {
    sockaddr_un address{.sun_family = AF_UNIX};
    if (!socket_ || path_.size() >= sizeof address.sun_path) return;
    path_.copy(address.sun_path, path_.size());
    sendto(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL,
           reinterpret_cast<const sockaddr*>(&address),
           offsetof(sockaddr_un, sun_path) + path_.size());
  }

  /// Feeds the watchdog if the count has risen since it was last fed.
  void report_frames(uint64_t count) {
    if (interval_.count() == 0 || count == last_count_ || uptime() - last_fed_ < interval_) return;
    last_count_ = count;
    last_fed_ = uptime();
    send("WATCHDOG=1");
  }

 private:
  std::string path_;
  Descriptor socket_;
  Nanoseconds interval_{0}, last_fed_{0};
  uint64_t last_count_ = 0;
};

}  // namespace tpu::feed
