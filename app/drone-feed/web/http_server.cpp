#include "app/drone-feed/web/http_server.h"

#include <algorithm>

#include "app/drone-feed/base/log.h"
#include "plugins/vision/text.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

/// Apart from streams and downloads. At the limit the oldest gives way, so idle ones block nobody.
constexpr size_t kMostConnections = 64;
/// In the background: of those that use the disk, and again of the others.
constexpr int kMostJobs = 16;
constexpr goffset kMostBodyBytes = 4096;
constexpr auto kRequestTime = 10s, kReplyTime = 8s, kAwaitingTime = 3s;
constexpr const char* kTooBusy = "drone-feed is too busy to answer. Try again";
constexpr const char* kRealm = "drone-feed";

constexpr const char* kPagePolicy =
    "default-src 'self'; img-src 'self' blob:; media-src blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'";
/// A report has styles of its own, and whatever else is on the disk may run nothing.
constexpr const char* kFilePolicy =
    "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; frame-ancestors 'none'";

std::string request_header(SoupServerMessage* message, const char* name) {
  const char* value =
      soup_message_headers_get_one(soup_server_message_get_request_headers(message), name);
  return value ? value : "";
}

bool wants_websocket(SoupServerMessage* message) {
  return g_ascii_strcasecmp(request_header(message, "Upgrade").c_str(), "websocket") == 0;
}

/// If the handshake is wrong, the reply says why.
bool agree_to_websocket(SoupServerMessage* message) {
  SoupMessageHeaders* headers = soup_server_message_get_response_headers(message);
  soup_message_headers_clear(headers);
  if (soup_websocket_server_process_handshake(message, nullptr, nullptr, nullptr, nullptr))
    return true;
  soup_message_headers_replace(headers, "Connection", "close");
  return false;
}

/// The page says what password its browser has. If that will not do, a challenge would only bring
/// up the browser's prompt, again at each try.
bool is_challenge_in_vain(SoupServerMessage* message) {
  const std::string password = request_header(message, "Page-Password");
  return password == "none" ||
         (!password.empty() && !request_header(message, "Authorization").empty());
}

/// Whether its sender may have given up on it. Act-Before is on the clock of the status's
/// uptime_ms.
bool is_late(SoupServerMessage* message) {
  const auto deadline = vision::parse_real(request_header(message, "Act-Before"));
  return deadline && uptime() > std::chrono::duration<double, std::milli>(*deadline);
}

std::map<std::string, std::string> query_of(GUri* uri) {
  std::map<std::string, std::string> query;
  GUriParamsIter pairs;
  g_uri_params_iter_init(&pairs, g_uri_get_query(uri) ? g_uri_get_query(uri) : "", -1, "&",
                         G_URI_PARAMS_WWW_FORM);
  for (char *name, *value; g_uri_params_iter_next(&pairs, &name, &value, nullptr) && name;) {
    query[name] = value;
    g_free(name);
    g_free(value);
  }
  return query;
}

/// Sets the status and the headers of a file or a download, and gives the part of it to send.
ByteRange offer_part(SoupServerMessage* message, const Reply& reply) {
  SoupMessageHeaders* headers = soup_server_message_get_response_headers(message);
  const int64_t size = reply.file ? reply.file->size : reply.download->size;
  const std::string tag = entity_tag(reply), known = request_header(message, "If-Range");
  const auto part = known.empty() || known == tag ? range_in(request_header(message, "Range"), size)
                                                  : std::nullopt;
  soup_message_headers_replace(headers, "Accept-Ranges", "bytes");
  soup_message_headers_replace(headers, "ETag", tag.c_str());
  soup_message_headers_set_content_length(headers, part ? part->size() : size);
  if (!part) return {0, size};
  if (part->size() > 0) {
    soup_server_message_set_status(message, SOUP_STATUS_PARTIAL_CONTENT, nullptr);
    soup_message_headers_set_content_range(headers, part->start, part->end - 1, size);
  } else {
    soup_server_message_set_status(message, SOUP_STATUS_REQUESTED_RANGE_NOT_SATISFIABLE, nullptr);
    soup_message_headers_replace(headers, "Content-Range", concat("bytes */", size).c_str());
  }
  return *part;
}

}  // namespace

template <void (HttpServer::*Method)(SoupServerMessage*)>
void HttpServer::call(SoupServerMessage* message, HttpServer* self) {
  Loop::current().guard([&] { (self->*Method)(message); });
}

HttpServer::HttpServer(const WebSettings& settings, Router router)
    : settings_(settings),
      router_(std::move(router)),
      socket_(bind_socket(settings.listen.value_or(Endpoint{}), G_SOCKET_TYPE_STREAM, "the page")),
      default_context_(g_main_context_pusher_new(Loop::current().context()),
                       g_main_context_pusher_free),
      server_(soup_server_new(nullptr, nullptr)) {
  if (!settings.user.empty()) require_password();
  const auto on_start = +[](SoupServer* /*server*/, SoupServerMessage* message, gpointer self) {
    g_signal_connect(message, "got-headers", G_CALLBACK(call<&HttpServer::screen>), self);
    for (const char* signal : {"wrote-headers", "wrote-informational"}) {
      g_signal_connect(message, signal, G_CALLBACK(call<&HttpServer::hand_over>), self);
    }
  };
  g_signal_connect(server_.get(), "request-started", G_CALLBACK(on_start), this);
  const auto on_request = [](SoupServer*, SoupServerMessage* message, const char*, GHashTable*,
                             gpointer self) {
    call<&HttpServer::route>(message, static_cast<HttpServer*>(self));
  };
  soup_server_add_handler(server_.get(), nullptr, on_request, this, nullptr);
  // libsoup's own listener would take any number of connections, and keep each for ever.
  listener_ = watch_readable(g_socket_get_fd(socket_.get()), [this] { accept(); });
  sweeper_ = watch_interval(1s, [this] { sweep(); });
}

HttpServer::~HttpServer() { soup_server_disconnect(server_.get()); }

void HttpServer::require_password() {
  const Owned<SoupAuthDomain> domain(soup_auth_domain_digest_new("realm", kRealm, nullptr));
  const auto secret_of = [](SoupAuthDomain*, SoupServerMessage*, const char* user, gpointer self) {
    const WebSettings& web = static_cast<HttpServer*>(self)->settings_;
    return web.user == user
               ? soup_auth_domain_digest_encode_password(user, kRealm, web.password.c_str())
               : nullptr;
  };
  soup_auth_domain_digest_set_auth_callback(domain.get(), secret_of, this, nullptr);
  soup_auth_domain_add_path(domain.get(), "");
  soup_server_add_auth_domain(server_.get(), domain.get());
}

void HttpServer::accept() {
  const Owned<GSocket> socket(g_socket_accept(socket_.get(), nullptr, nullptr));
  if (!socket) return;
  const Owned<GSocketAddress> own(g_socket_get_local_address(socket.get(), nullptr));
  const Owned<GSocketAddress> peer(g_socket_get_remote_address(socket.get(), nullptr));
  if (!own || !peer) return;
  tune_for_viewer(socket.get());
  connections_.push_back({Owned<GSocket>(g_object_ref(socket.get())),
                          Owned<GSocketAddress>(g_object_ref(peer.get())),
                          uptime() + kRequestTime});
  const Owned<GSocketConnection> stream(
      g_socket_connection_factory_create_connection(socket.get()));
  soup_server_accept_iostream(server_.get(), G_IO_STREAM(stream.get()), own.get(), peer.get(),
                              nullptr);
  sweep();
}

void HttpServer::sweep() {
  std::erase_if(connections_,
                [](const Connection& one) { return g_socket_is_closed(one.socket.get()); });
  size_t left = connections_.size();
  std::erase_if(connections_, [&](const Connection& one) {
    if (left <= kMostConnections && uptime() < one.request_due) return false;
    g_socket_shutdown(one.socket.get(), TRUE, TRUE, nullptr);
    --left;
    return true;
  });
}

std::deque<HttpServer::Connection>::iterator HttpServer::connection_of(SoupServerMessage* message) {
  return std::ranges::find(connections_, soup_server_message_get_remote_address(message),
                           [](const Connection& one) { return one.peer.get(); });
}

void HttpServer::screen(SoupServerMessage* message) {
  SoupMessageHeaders* headers = soup_server_message_get_request_headers(message);
  soup_message_headers_replace(soup_server_message_get_response_headers(message), "Connection",
                               "close");
  if (soup_message_headers_get_encoding(headers) == SOUP_ENCODING_CHUNKED) {
    return refuse_body(message, refusal(SOUP_STATUS_LENGTH_REQUIRED, "give a Content-Length"));
  }
  if (const goffset size = soup_message_headers_get_content_length(headers);
      size < 0 || size > kMostBodyBytes) {
    return refuse_body(message,
                       refusal(SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE,
                               concat("a request holds at most ", kMostBodyBytes, " bytes")));
  }
  const std::string host = g_uri_get_host(soup_server_message_get_uri(message));
  const std::string reached = Endpoint::of(soup_server_message_get_local_address(message)).host;
  if (!is_own_host(host, reached, settings_.hosts)) {
    return answer(message, refusal(SOUP_STATUS_FORBIDDEN,
                                   concat("this is not ", host, ". Use its address, ", reached,
                                          ", or add the name to hosts under [web]")));
  }
  if (soup_server_message_get_status(message) == SOUP_STATUS_UNAUTHORIZED) {
    if (is_challenge_in_vain(message)) {
      soup_message_headers_remove(soup_server_message_get_response_headers(message),
                                  "WWW-Authenticate");
    }
    answer(message,
           refusal(SOUP_STATUS_UNAUTHORIZED, "give the user and password that are under [web]"));
  }
  const char* method = soup_server_message_get_method(message);
  const bool only_reads = method == SOUP_METHOD_GET || method == SOUP_METHOD_HEAD;
  // A browser hides a reply from other sites, but not what comes through a WebSocket.
  if (only_reads && !wants_websocket(message)) return;
  // A program such as curl names no origin, but a browser always does.
  const std::string origin = request_header(message, "Origin");
  if (!origin.empty() && !is_own_origin(origin, request_header(message, "Host"))) {
    return answer(message, refusal(SOUP_STATUS_FORBIDDEN, "another site may do nothing here"));
  }
  if (!only_reads && method != SOUP_METHOD_POST) {
    answer(message, refusal(SOUP_STATUS_NOT_IMPLEMENTED, "only GET, HEAD and POST are served"));
  }
}

// libsoup answers only after the whole body. This answers at once, and what still comes is dropped.
void HttpServer::refuse_body(SoupServerMessage* message, const Reply& reply) {
  soup_message_body_set_accumulate(soup_server_message_get_request_body(message), FALSE);
  soup_server_message_set_status(message, reply.status, nullptr);
  const auto connection = connection_of(message);
  if (connection == connections_.end()) return;
  const std::string text =
      concat("HTTP/1.1 ", reply.status, ' ', soup_status_get_phrase(reply.status),
             "\r\nConnection: close\r\nContent-Type: ", reply.type,
             "\r\nContent-Length: ", reply.body.size(), "\r\n\r\n", reply.body);
  g_socket_send_with_blocking(connection->socket.get(), text.data(), text.size(), FALSE, nullptr,
                              nullptr);
  g_socket_shutdown(connection->socket.get(), FALSE, TRUE, nullptr);
}

void HttpServer::route(SoupServerMessage* message) {
  if (const auto connection = connection_of(message); connection != connections_.end()) {
    connection->request_due = Nanoseconds::max();
  }
  if (is_late(message)) {
    return answer(message, refusal(SOUP_STATUS_PRECONDITION_FAILED,
                                   "that took too long to arrive, so nothing was changed"));
  }
  GUri* uri = soup_server_message_get_uri(message);
  const SoupMessageBody* body = soup_server_message_get_request_body(message);
  Request request{.is_post = soup_server_message_get_method(message) == SOUP_METHOD_POST,
                  .path = g_uri_get_path(uri),
                  .body = body->data ? std::string(body->data, body->length) : "",
                  .last_event = request_header(message, "Last-Event-ID"),
                  .query = query_of(uri)};
  if (request.last_event.empty() && request.query.contains("after")) {
    request.last_event = request.query["after"];
  }
  const Reply reply = reply_of([&] { return router_(request); });
  if (!defer(message, reply)) return answer(message, reply);
  soup_server_message_pause(message);
}

bool HttpServer::defer(SoupServerMessage* message, const Reply& reply) {
  if (reply.awaited) await(message, reply);
  if (reply.later) postpone(message, reply);
  return reply.awaited || reply.later;
}

void HttpServer::postpone(SoupServerMessage* message, const Reply& reply) {
  const Reply too_slow =
      refusal(SOUP_STATUS_SERVICE_UNAVAILABLE,
              reply.uses_disk ? "the disk is busy or has stalled. Try again" : kTooBusy);
  int& jobs = reply.uses_disk ? disk_jobs_ : other_jobs_;
  const bool has_room = jobs < kMostJobs;
  const uint64_t ticket = ++last_ticket_;
  postponed_[ticket] = {
      Owned<SoupServerMessage>(g_object_ref(message)),
      watch_interval(has_room ? kReplyTime : 0s, [=, this] { resume(ticket, too_slow); })};
  if (!has_room) return;
  ++jobs;
  const auto made = std::make_shared<Reply>();
  in_background([made, make = reply.later] { *made = reply_of(make); },
                [this, &jobs, ticket, made] {
                  --jobs;
                  resume(ticket, std::exchange(*made, {}));
                });
}

void HttpServer::await(SoupServerMessage* message, const Reply& reply) {
  const uint64_t ticket = ++last_ticket_;
  const auto ask = [this, ticket, awaited = reply.awaited, start = uptime()] {
    if (const auto outcome = awaited(uptime() - start > kAwaitingTime)) {
      resume(ticket, *outcome);
    } else if (uptime() - start > kReplyTime) {
      resume(ticket, refusal(SOUP_STATUS_SERVICE_UNAVAILABLE, kTooBusy));
    }
  };
  postponed_[ticket] = {Owned<SoupServerMessage>(g_object_ref(message)), watch_interval(40ms, ask)};
}

void HttpServer::resume(uint64_t ticket, const Reply& reply) {
  const auto entry = postponed_.extract(ticket);
  if (!entry || defer(entry.mapped().message.get(), reply)) return;
  answer(entry.mapped().message.get(), reply);
  soup_server_message_unpause(entry.mapped().message.get());
}

void HttpServer::answer(SoupServerMessage* message, const Reply& reply) {
  SoupMessageHeaders* headers = soup_server_message_get_response_headers(message);
  soup_server_message_set_status(message, reply.status, nullptr);
  soup_message_body_truncate(soup_server_message_get_response_body(message));
  const bool is_for_a_reader =
      reply.status >= 400 && request_header(message, "Accept").starts_with("text/html");
  const std::string type = is_for_a_reader ? media_type(".html") : reply.type;
  const std::string page = is_for_a_reader ? refusal_page(reply) : "";
  const std::string& body = is_for_a_reader ? page : reply.body;
  soup_server_message_set_response(message, type.c_str(), SOUP_MEMORY_COPY, body.data(),
                                   body.size());
  const std::string_view path = g_uri_get_path(soup_server_message_get_uri(message));
  const bool is_page = !is_for_a_reader && (path == "/" || path == "/index.html");
  for (const auto& [name, value] :
       {std::pair("Cache-Control", "no-store"),
        {"Content-Security-Policy", is_page ? kPagePolicy : kFilePolicy},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"}}) {
    soup_message_headers_replace(headers, name, value);
  }
  if (!reply.save_as.empty()) {
    soup_message_headers_replace(headers, "Content-Disposition",
                                 concat("attachment; filename=\"", reply.save_as, '"').c_str());
  }
  const bool is_long = reply.file || reply.download;
  const ByteRange part = is_long ? offer_part(message, reply) : ByteRange{};
  // libsoup would copy the body once for each range that is asked for.
  soup_message_headers_remove(soup_server_message_get_request_headers(message), "Range");
  if (reply.stream) soup_message_headers_set_encoding(headers, SOUP_ENCODING_EOF);
  const auto connection = connection_of(message);
  if (connection == connections_.end() ||
      soup_server_message_get_method(message) == SOUP_METHOD_HEAD) {
    return;
  }
  if (reply.stream) {
    const bool is_websocket = wants_websocket(message);
    if (is_websocket && !agree_to_websocket(message)) return;
    connection->taker = [is_websocket, stream = reply.stream](Owned<GSocket> socket) {
      stream({std::move(socket), is_websocket});
    };
  }
  if (is_long) {
    connection->taker = [this, reply, part](Owned<GSocket> socket) {
      transfer(std::move(socket), reply, part);
    };
  }
}

void HttpServer::hand_over(SoupServerMessage* message) {
  const auto found = connection_of(message);
  if (found == connections_.end() || !found->taker) return;
  Connection connection = std::move(*found);
  connections_.erase(found);
  g_object_unref(soup_server_message_steal_connection(message));
  connection.taker(std::move(connection.socket));
}

void HttpServer::transfer(Owned<GSocket> socket, const Reply& reply, ByteRange part) {
  ++disk_jobs_;
  in_background(
      [held = std::shared_ptr<GSocket>(std::move(socket)), reply, part] {
        send_part(held.get(), reply, part);
        g_socket_close(held.get(), nullptr);
      },
      [this] { --disk_jobs_; });
}

}  // namespace tpu::feed
