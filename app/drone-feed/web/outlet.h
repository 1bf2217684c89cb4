#pragma once

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <deque>
#include <memory>
#include <string>

#include "app/drone-feed/base/loop.h"
#include "app/drone-feed/web/http.h"

namespace tpu::feed {

/// The body of a response that has no end. It never waits: what the link cannot take yet is queued,
/// and the owner bounds that by looking at delay().
class Outlet {
 public:
  using Bytes = std::shared_ptr<const std::string>;

  // A browser has nothing more to say, so all that can come from it is its end.
  explicit Outlet(Subscriber subscriber)
      : socket_(std::move(subscriber.socket)),
        is_websocket_(subscriber.is_websocket),
        hang_up_(watch_readable(g_socket_get_fd(socket_.get()), [this] { close(); })) {}

  Outlet(const Outlet&) = delete;

  void send(Bytes bytes) {
    if (!socket_) return;
    std::string head = is_websocket_ ? frame_head(bytes->size()) : "";
    queue_.push_back({std::move(head), std::move(bytes), uptime()});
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
    std::string head;
    Bytes bytes;
    Nanoseconds since;
  };

  /// Of a whole binary message, as in RFC 6455. libsoup's own WebSockets would copy the bytes for
  /// each viewer, and do not tell how many are waiting.
  static std::string frame_head(uint64_t size) {
    const int size_bytes = size < 126 ? 0 : size <= UINT16_MAX ? 2 : 8;
    std::string head = {'\x82', static_cast<char>(size_bytes == 0 ? size : 126 + size_bytes / 8)};
    for (int byte = size_bytes - 1; byte >= 0; --byte) head += static_cast<char>(size >> 8 * byte);
    return head;
  }

  static iovec rest_of(const std::string& text, size_t sent) {
    sent = std::min(sent, text.size());
    return {const_cast<char*>(text.data()) + sent, text.size() - sent};
  }

  void flush() {
    const int descriptor = g_socket_get_fd(socket_.get());
    while (!queue_.empty()) {
      const std::string &head = queue_.front().head, &bytes = *queue_.front().bytes;
      std::array parts{rest_of(head, sent_), rest_of(bytes, sent_ - std::min(sent_, head.size()))};
      const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
      const ssize_t count = sendmsg(descriptor, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count < 0) {
        if (errno != EAGAIN) return close();
        if (!room_) room_ = watch_writable(descriptor, [this] { flush(); });
        return;
      }
      sent_ += count;
      if (sent_ < head.size() + bytes.size()) continue;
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
  const bool is_websocket_;
  std::deque<Waiting> queue_;
  size_t sent_ = 0;  // of the first
  Watch hang_up_, room_;
};

}  // namespace tpu::feed
