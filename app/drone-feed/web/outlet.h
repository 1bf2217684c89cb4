#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <deque>
#include <memory>
#include <string>

#include "app/drone-feed/base/loop.h"
#include "app/drone-feed/base/network.h"

namespace tpu::feed {

/// The body of a response that has no end. It never waits: what the link cannot take yet is queued,
/// and the owner bounds that by looking at delay().
class Outlet {
 public:
  using Bytes = std::shared_ptr<const std::string>;

  // A browser has nothing more to say, so all that can come from it is its end.
  explicit Outlet(Owned<GSocket> socket)
      : socket_(std::move(socket)),
        hang_up_(watch_readable(g_socket_get_fd(socket_.get()), [this] { close(); })) {}

  Outlet(const Outlet&) = delete;

  void send(Bytes bytes) {
    if (!socket_) return;
    queue_.push_back({std::move(bytes), uptime()});
    if (!room_) flush();
  }

  /// False once the browser has gone, or has taken nothing for a long time.
  bool is_open() const { return socket_ && delay() < kLongestStall; }

  bool is_drained() const { return queue_.empty(); }

  /// How long the oldest bytes have waited.
  Nanoseconds delay() const {
    return queue_.empty() ? Nanoseconds(0) : uptime() - queue_.front().since;
  }

 private:
  static constexpr std::chrono::seconds kLongestStall{20};

  struct Waiting {
    Bytes bytes;
    Nanoseconds since;
  };

  void flush() {
    const int descriptor = g_socket_get_fd(socket_.get());
    while (!queue_.empty()) {
      const std::string& bytes = *queue_.front().bytes;
      const ssize_t count = ::send(descriptor, bytes.data() + sent_, bytes.size() - sent_,
                                   MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count < 0) {
        if (errno != EAGAIN) return close();
        if (!room_) room_ = watch_writable(descriptor, [this] { flush(); });
        return;
      }
      sent_ += count;
      if (sent_ < bytes.size()) continue;
      sent_ = 0;
      queue_.pop_front();
    }
    room_.reset();
  }

  void close() {
    hang_up_.reset();
    room_.reset();
    queue_.clear();
    socket_.reset();
  }

  Owned<GSocket> socket_;
  std::deque<Waiting> queue_;
  size_t sent_ = 0;  // of the first
  Watch hang_up_, room_;
};

}  // namespace tpu::feed
