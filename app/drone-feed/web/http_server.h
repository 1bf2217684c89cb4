#pragma once

#include <libsoup/soup.h>

#include <deque>
#include <map>

#include "app/drone-feed/base/loop.h"
#include "app/drone-feed/web/access.h"
#include "app/drone-feed/web/http.h"
#include "app/drone-feed/web/transfers.h"

namespace tpu::feed {

/// libsoup on the current loop, with the access rules and the limits. A connection carries one
/// request. Nothing here waits for a disk or for a browser.
class HttpServer {
 public:
  /// An Error from it is the request's fault.
  using Router = std::function<Reply(const Request&)>;

  /// Throws Error.
  HttpServer(const WebSettings& settings, Router router);
  HttpServer(const HttpServer&) = delete;
  ~HttpServer();

  Endpoint address() const { return local_endpoint(socket_.get()); }
  bool has_password() const { return !settings_.user.empty(); }

 private:
  struct Connection {
    Owned<GSocket> socket;
    Owned<GSocketAddress> peer;  // by which libsoup's message is known
    Nanoseconds request_due;
    std::function<void(Owned<GSocket>)> taker;
  };

  /// A request whose reply is being made in the background.
  struct Postponed {
    Owned<SoupServerMessage> message;
    Watch deadline;
  };

  template <void (HttpServer::*Method)(SoupServerMessage*)>
  static void call(SoupServerMessage* message, HttpServer* self);

  void require_password();
  void accept();
  void sweep();
  std::deque<Connection>::iterator connection_of(SoupServerMessage* message);
  void screen(SoupServerMessage* message);
  void refuse_body(SoupServerMessage* message, const Reply& reply);
  void route(SoupServerMessage* message);
  /// False if the reply is ready.
  bool defer(SoupServerMessage* message, const Reply& reply);
  void postpone(SoupServerMessage* message, const Reply& reply);
  void await(SoupServerMessage* message, const Reply& reply);
  void resume(uint64_t ticket, const Reply& reply);
  void answer(SoupServerMessage* message, const Reply& reply);
  void hand_over(SoupServerMessage* message);
  void transfer(Owned<GSocket> socket, const Reply& reply, ByteRange part);

  const WebSettings settings_;
  const Router router_;
  Owned<GSocket> socket_;
  std::unique_ptr<GMainContextPusher, void (*)(GMainContextPusher*)> default_context_;
  Owned<SoupServer> server_;
  std::deque<Connection> connections_;  // oldest first
  std::map<uint64_t, Postponed> postponed_;
  uint64_t last_ticket_ = 0;
  int disk_jobs_ = 0, other_jobs_ = 0;
  Watch listener_, sweeper_;
};

}  // namespace tpu::feed
