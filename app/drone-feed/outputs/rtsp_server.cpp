// Serves the one encoded stream. Each viewer has a payloader and a queue of its own, so it starts
// on a keyframe, and a stalled one delays nobody.
#include <gst/rtsp-server/rtsp-server.h>

#include <deque>
#include <map>

#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/config/addresses.h"
#include "app/drone-feed/flight/links/advertised_uri.h"
#include "app/drone-feed/outputs/encoded_inlet.h"

namespace tpu::feed {
namespace {

struct RtspSettings : Access {
  std::optional<bool> enabled;
  std::optional<Endpoint> listen;
  int max_viewers = 16;

  Endpoint endpoint() const { return listen.value_or(Endpoint{"127.0.0.1", 8554}); }
  Keys keys();
};

Keys RtspSettings::keys() {
  const auto switch_too = [](Settings& settings, const std::string& given) {
    settings.given["rtsp.enabled"] = given == "off" ? "false" : "true";
    return given == "off" ? std::nullopt : std::optional(given);
  };
  const SettingList own = {
      {.name = "enabled",
       .help = "Unset, RTSP is served unless the display is the only output named",
       .rule = {ValueKind::kSwitch, "`true` or `false`"},
       .store = [this](const std::string& given) { enabled = given == "true"; }},
      local_address(
          "listen", listen,
          "Where to serve /feed; unset, `127.0.0.1:8554`. The address need not be up yet"),
      setting::whole("max_viewers", max_viewers, {1, 256}, "The most viewers at once")};
  return section("rtsp", own + access_keys(),
                 {{"--rtsp", "listen", "HOST:PORT|off",
                   "Serve here (default 127.0.0.1:8554; port 0 picks one)", switch_too},
                  kFlag});
}

/// Shared with the server's threads, which may outlive the RtspServer.
struct Audience {
  std::mutex mutex;  // covers the rest
  std::map<GstRTSPMedia*, EncodedInlet> inlets;
  Frames* frames = nullptr;
};

using namespace std::chrono_literals;
using AudiencePtr = std::shared_ptr<Audience>;

constexpr auto kViewerBacklog = 1s;
constexpr const char* kRole = "viewer";
/// A connection with no session takes no viewer's place. It is closed after this long, or sooner
/// if there are too many.
constexpr auto kGreetingTime = 30s;
constexpr size_t kMostGreetings = 16;
constexpr uint16_t kFirstUdpPort = 20000, kLastUdpPort = 29999;

void connect(gpointer object, const char* signal, GCallback callback, const AudiencePtr& audience) {
  g_signal_connect_data(
      object, signal, callback, new AudiencePtr(audience),
      [](gpointer held, GClosure* /*closure*/) { delete static_cast<AudiencePtr*>(held); },
      GConnectFlags{});
}

Chain viewer_chain() { return {inlet("viewer"), payloader()}; }

GstElement* create_element(GstRTSPMediaFactory* /*factory*/, const GstRTSPUrl* /*url*/) {
  GstElement* bin = gst_bin_new(nullptr);
  Loop::main().guard([&] { build(viewer_chain(), GST_BIN(bin)); });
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
  Loop::main().guard([&] {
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
    if ((*audience)->frames) (*audience)->frames->wants_keyframe = true;
  });
}

// A player that is killed sends no TEARDOWN, and its session would hold a place for a minute.
void end_session(GstRTSPClient* client, GstRTSPSession* session) {
  const Owned<GstRTSPSessionPool> sessions(gst_rtsp_client_get_session_pool(client));
  gst_rtsp_session_pool_remove(sessions.get(), session);
}

void on_session(GstRTSPClient* client, GstRTSPSession* session, gpointer /*unused*/) {
  g_signal_connect_object(client, "closed", G_CALLBACK(end_session), session, GConnectFlags{});
  // A tunnel through HTTP has two sockets.
  const GstRTSPConnection* connection = gst_rtsp_client_get_connection(client);
  for (GSocket* socket : {gst_rtsp_connection_get_read_socket(connection),
                          gst_rtsp_connection_get_write_socket(connection)}) {
    g_object_set_data(G_OBJECT(socket), kRole, GINT_TO_POINTER(TRUE));
  }
}

void on_client(GstRTSPServer* /*server*/, GstRTSPClient* client, gpointer /*unused*/) {
  g_object_set(client, "post-session-timeout", static_cast<int>(kGreetingTime.count()), nullptr);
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

class RtspServer final : public Part {
 public:
  RtspServer(const RtspSettings& settings, Frames& frames);
  ~RtspServer() override;

  void describe(Status& status) const override;
  void announce() const override;

 private:
  /// A connection that has yet to ask for the stream.
  struct Greeting {
    Owned<GSocket> socket;
    Nanoseconds since;
  };

  void accept();
  void close_idle_connections();
  size_t viewers() const;

  RtspSettings settings_;
  AudiencePtr audience_;
  Owned<GSocket> socket_;
  Owned<GstRTSPServer> server_;
  Owned<GstRTSPSessionPool> sessions_;
  std::deque<Greeting> greetings_;  // oldest first
  Watch listener_, sweeper_;
  Subscription encoded_;
};

RtspServer::RtspServer(const RtspSettings& settings, Frames& frames)
    : settings_(settings),
      audience_(std::make_shared<Audience>()),
      socket_(bind_socket(settings.endpoint(), G_SOCKET_TYPE_STREAM, "RTSP")),
      server_(gst_rtsp_server_new()),
      sessions_(gst_rtsp_server_get_session_pool(server_.get())) {
  audience_->frames = &frames;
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
  sweeper_ = watch_interval(1s, [this] {
    gst_rtsp_session_pool_cleanup(sessions_.get());  // of viewers that have gone silent
    close_idle_connections();
  });
  encoded_ = frames.encoded.subscribe([this](const Frame& frame) {
    const std::lock_guard lock(audience_->mutex);
    for (auto& [media, viewer] : audience_->inlets) viewer.push(frame);
  });
}

RtspServer::~RtspServer() {
  {
    const std::lock_guard lock(audience_->mutex);
    audience_->frames = nullptr;
  }
  const auto remove = [](GstRTSPServer*, GstRTSPClient*, gpointer) {
    return GST_RTSP_FILTER_REMOVE;
  };
  gst_rtsp_server_client_filter(server_.get(), remove, nullptr);
  // Each client's thread takes its own pipeline down.
  const Nanoseconds deadline = uptime() + 500ms;
  while ((count_clients(server_.get()) || viewers()) && uptime() < deadline) g_usleep(5000);
}

void RtspServer::accept() {
  Owned<GSocket> client(g_socket_accept(socket_.get(), nullptr, nullptr));
  if (!client) return;
  const Owned<GSocketAddress> address(g_socket_get_remote_address(client.get(), nullptr));
  if (!address) return;
  if (gst_rtsp_session_pool_get_n_sessions(sessions_.get()) >=
      static_cast<guint>(settings_.max_viewers)) {
    return warn("a viewer was turned away, as rtsp.max_viewers is ", settings_.max_viewers);
  }
  tune_for_viewer(client.get());
  greetings_.push_back({Owned<GSocket>(g_object_ref(client.get())), uptime()});
  const Endpoint peer = Endpoint::of(address.get());
  gst_rtsp_server_transfer_connection(server_.get(), client.release(), peer.host.c_str(), peer.port,
                                      nullptr);
  close_idle_connections();
}

void RtspServer::close_idle_connections() {
  std::erase_if(greetings_, [](const Greeting& one) {
    return g_socket_is_closed(one.socket.get()) ||
           g_object_get_data(G_OBJECT(one.socket.get()), kRole);
  });
  while (greetings_.size() > kMostGreetings ||
         (!greetings_.empty() && uptime() - greetings_.front().since > kGreetingTime)) {
    g_socket_shutdown(greetings_.front().socket.get(), TRUE, TRUE, nullptr);
    greetings_.pop_front();
  }
}

void RtspServer::describe(Status& status) const {
  status.rtsp = local_endpoint(socket_.get());
  status.viewers += viewers();
}

void RtspServer::announce() const {
  const Endpoint server = local_endpoint(socket_.get());
  say("Stream:    ", stream_url(server));
  const Endpoint local{server.is_any() ? "127.0.0.1" : server.host, server.port};
  say("Play with: ffplay -fflags nobuffer -flags low_delay -framedrop -probesize 32 "
      "-analyzeduration 0 ",
      stream_url(local));
  if (!settings_.user.empty()) say("           with USER:PASSWORD@ before the address");
}

size_t RtspServer::viewers() const {
  const std::lock_guard lock(audience_->mutex);
  return audience_->inlets.size();
}

}  // namespace

template <>
void plan_part<"rtsp">(Plan& plan, Frames& frames) {
  const auto rtsp = plan.declare<RtspSettings>();
  const bool display_alone = plan.facts.has_screen && !plan.facts.needs_encoder;
  const bool is_usual = !display_alone && plan.mode != Mode::kSinglePass;
  if (!rtsp.enabled.value_or(rtsp.listen || is_usual)) return;
  rtsp.check(rtsp.endpoint(), "[rtsp]", "RTSP", "watch");
  plan.facts.needs_encoder = true;
  plan.facts.rtsp_has_password = !rtsp.password.empty();
  plan.add({.tag = "viewer",
            .name = "the RTSP server",
            .chain = viewer_chain(),
            .summary = concat("Serves ", stream_url(rtsp.endpoint()), ' ', rtsp.in_words()),
            .open = [&, rtsp] { return std::make_unique<RtspServer>(rtsp, frames); }});
}

}  // namespace tpu::feed
