#include "app/drone-feed/outputs/rtsp_server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <map>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/outputs/encoded_inlet.h"
#include "app/drone-feed/plan/plans.h"

namespace tpu::feed {

/// Shared with the server's threads, which may outlive the RtspServer.
struct Audience {
  std::mutex mutex;  // covers the rest
  std::map<GstRTSPMedia*, EncodedInlet> inlets;
  std::function<void()> on_new_viewer;
};

namespace {

using namespace std::chrono_literals;
using AudiencePtr = std::shared_ptr<Audience>;

constexpr auto kViewerBacklog = 1s;
constexpr const char* kRole = "viewer";
constexpr int kDeadLinkSeconds = 20;
constexpr uint16_t kFirstUdpPort = 20000, kLastUdpPort = 29999;

void connect(gpointer object, const char* signal, GCallback callback, const AudiencePtr& audience) {
  g_signal_connect_data(
      object, signal, callback, new AudiencePtr(audience),
      [](gpointer held, GClosure* /*closure*/) { delete static_cast<AudiencePtr*>(held); },
      GConnectFlags{});
}

GstElement* create_element(GstRTSPMediaFactory* /*factory*/, const GstRTSPUrl* /*url*/) {
  GstElement* bin = gst_bin_new(nullptr);
  guarded([&] { build(plan_rtsp_viewer(), GST_BIN(bin)); });
  return bin;
}

/// The stock factory makes its elements from a launch line; this one, from our plan.
GType factory_type() {
  static const GType type = g_type_register_static_simple(
      GST_TYPE_RTSP_MEDIA_FACTORY, "DroneFeedFactory", sizeof(GstRTSPMediaFactoryClass),
      [](gpointer type_class, gpointer /*data*/) {
        static_cast<GstRTSPMediaFactoryClass*>(type_class)->create_element = create_element;
      },
      sizeof(GstRTSPMediaFactory), nullptr, GTypeFlags{});
  return type;
}

// The server's sinks pace packets by the clock. Ours are live, and due the moment that they exist.
void send_at_once(GstBin* /*pipeline*/, GstElement* element, gpointer /*unused*/) {
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "ts-offset")) {
    g_object_set(element, "ts-offset", gint64{-10 * GST_SECOND}, nullptr);
  }
}

void on_unprepared(GstRTSPMedia* media, AudiencePtr* audience) {
  const std::lock_guard lock((*audience)->mutex);
  (*audience)->inlets.erase(media);
}

void on_media(GstRTSPMediaFactory* /*factory*/, GstRTSPMedia* media, AudiencePtr* audience) {
  guarded([&] {
    const Owned<GstElement> bin(gst_rtsp_media_get_element(media));
    const Owned<GstObject> pipeline(gst_object_get_parent(GST_OBJECT(bin.get())));
    g_signal_connect(pipeline.get(), "element-added", G_CALLBACK(send_at_once), nullptr);
    connect(media, "unprepared", G_CALLBACK(on_unprepared), *audience);
    const Owned<GstElement> appsrc(
        gst_bin_get_by_interface(GST_BIN(bin.get()), GST_TYPE_URI_HANDLER));
    if (!appsrc) return;
    const std::lock_guard lock((*audience)->mutex);
    (*audience)->inlets.insert_or_assign(
        media, EncodedInlet(appsrc.get(), kViewerBacklog, EncodedInlet::Times::kFromZero));
    if ((*audience)->on_new_viewer) (*audience)->on_new_viewer();
  });
}

// A player that is killed sends no TEARDOWN, and its session would hold a place for a minute.
void end_session(GstRTSPClient* client, GstRTSPSession* session) {
  const Owned<GstRTSPSessionPool> sessions(gst_rtsp_client_get_session_pool(client));
  gst_rtsp_session_pool_remove(sessions.get(), session);
}

void on_session(GstRTSPClient* client, GstRTSPSession* session, gpointer /*unused*/) {
  g_signal_connect_object(client, "closed", G_CALLBACK(end_session), session, GConnectFlags{});
}

void on_client(GstRTSPServer* /*server*/, GstRTSPClient* client, gpointer /*unused*/) {
  g_signal_connect(client, "new-session", G_CALLBACK(on_session), nullptr);
}

void require_password(GstRTSPServer* server, GstRTSPMediaFactory* factory,
                      const RtspSettings& settings) {
  const Owned<GstRTSPAuth> auth(gst_rtsp_auth_new());
  g_autoptr(GstRTSPToken) token =
      gst_rtsp_token_new(GST_RTSP_TOKEN_MEDIA_FACTORY_ROLE, G_TYPE_STRING, kRole, nullptr);
  gst_rtsp_auth_set_supported_methods(auth.get(), GST_RTSP_AUTH_DIGEST);
  gst_rtsp_auth_set_realm(auth.get(), "drone-feed");
  gst_rtsp_auth_add_digest(auth.get(), settings.user.c_str(), settings.password.c_str(), token);
  gst_rtsp_server_set_auth(server, auth.get());
  gst_rtsp_media_factory_add_role(factory, kRole, GST_RTSP_PERM_MEDIA_FACTORY_ACCESS,
                                  G_TYPE_BOOLEAN, TRUE, GST_RTSP_PERM_MEDIA_FACTORY_CONSTRUCT,
                                  G_TYPE_BOOLEAN, TRUE, nullptr);
}

// Left alone, the RTP and RTCP sockets would listen on every interface.
void confine_udp(GstRTSPMediaFactory* factory, const Endpoint& server) {
  if (server.is_any()) return;
  const Owned<GstRTSPAddressPool> pool(gst_rtsp_address_pool_new());
  gst_rtsp_address_pool_add_range(pool.get(), server.host.c_str(), server.host.c_str(),
                                  kFirstUdpPort, kLastUdpPort, 0);
  gst_rtsp_media_factory_set_address_pool(factory, pool.get());
}

size_t count_clients(GstRTSPServer* server) {
  GList* clients = gst_rtsp_server_client_filter(server, nullptr, nullptr);
  const size_t count = g_list_length(clients);
  g_list_free_full(clients, g_object_unref);
  return count;
}

// A viewer that flies out of range never closes its connection, and would keep its place.
void notice_dead_link(GSocket* socket) {
  g_socket_set_keepalive(socket, TRUE);
  g_socket_set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, kDeadLinkSeconds / 2, nullptr);
  g_socket_set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, kDeadLinkSeconds / 4, nullptr);
  g_socket_set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, kDeadLinkSeconds * 1000, nullptr);
}

}  // namespace

std::string stream_url(const Endpoint& server) { return "rtsp://" + server.text() + kStreamPath; }

RtspServer::RtspServer(const RtspSettings& settings, std::function<void()> on_new_viewer)
    : max_connections_(settings.max_viewers),
      audience_(std::make_shared<Audience>()),
      socket_(bind_socket(settings.endpoint(), G_SOCKET_TYPE_STREAM, "RTSP")),
      server_(gst_rtsp_server_new()),
      sessions_(gst_rtsp_server_get_session_pool(server_.get())) {
  audience_->on_new_viewer = std::move(on_new_viewer);
  auto* factory = GST_RTSP_MEDIA_FACTORY(g_object_new(factory_type(), nullptr));
  const Owned<GstRTSPMountPoints> mounts(gst_rtsp_server_get_mount_points(server_.get()));
  gst_rtsp_mount_points_add_factory(mounts.get(), kStreamPath, factory);
  gst_rtsp_media_factory_set_protocols(
      factory, static_cast<GstRTSPLowerTrans>(GST_RTSP_LOWER_TRANS_UDP | GST_RTSP_LOWER_TRANS_TCP));
  confine_udp(factory, settings.endpoint());
  if (!settings.user.empty()) require_password(server_.get(), factory, settings);
  connect(factory, "media-configure", G_CALLBACK(on_media), audience_);
  g_signal_connect(server_.get(), "client-connected", G_CALLBACK(on_client), nullptr);

  // A thread for each viewer, as one that is being set up waits there for its keyframe.
  const Owned<GstRTSPThreadPool> threads(gst_rtsp_server_get_thread_pool(server_.get()));
  gst_rtsp_thread_pool_set_max_threads(threads.get(), -1);
  gst_rtsp_session_pool_set_max_sessions(sessions_.get(), settings.max_viewers);
  listener_ = watch_readable(g_socket_get_fd(socket_.get()), [this] { accept(); });
}

RtspServer::~RtspServer() {
  {
    const std::lock_guard lock(audience_->mutex);
    audience_->on_new_viewer = nullptr;
  }
  const auto remove = [](GstRTSPServer*, GstRTSPClient*, gpointer) {
    return GST_RTSP_FILTER_REMOVE;
  };
  gst_rtsp_server_client_filter(server_.get(), remove, nullptr);
  // Each client's thread takes its own pipeline down.
  const Nanoseconds deadline = uptime() + 1s;
  while ((count_clients(server_.get()) || viewers()) && uptime() < deadline) g_usleep(5000);
}

void RtspServer::accept() {
  Owned<GSocket> client(g_socket_accept(socket_.get(), nullptr, nullptr));
  if (!client) return;
  const Owned<GSocketAddress> address(g_socket_get_remote_address(client.get(), nullptr));
  if (!address) return;
  if (count_clients(server_.get()) >= static_cast<size_t>(max_connections_)) {
    return warn("a viewer was turned away, as rtsp.max_viewers is ", max_connections_);
  }
  notice_dead_link(client.get());
  g_socket_set_option(client.get(), IPPROTO_TCP, TCP_NODELAY, 1, nullptr);
  // On a slow link the kernel would queue megabytes, which the viewer would see as delay.
  g_socket_set_option(client.get(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, 64 * 1024, nullptr);
  const Endpoint peer = Endpoint::of(address.get());
  gst_rtsp_server_transfer_connection(server_.get(), client.release(), peer.host.c_str(), peer.port,
                                      nullptr);
}

void RtspServer::push(const Frame& frame) {
  const std::lock_guard lock(audience_->mutex);
  for (auto& [media, inlet] : audience_->inlets) inlet.push(frame);
}

void RtspServer::tick() { gst_rtsp_session_pool_cleanup(sessions_.get()); }

size_t RtspServer::viewers() const {
  const std::lock_guard lock(audience_->mutex);
  return audience_->inlets.size();
}

}  // namespace tpu::feed
