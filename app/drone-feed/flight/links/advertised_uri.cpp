#include "app/drone-feed/flight/links/advertised_uri.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

/// Our address on the route to the peer. Connecting a datagram socket sends nothing.
std::string address_towards(const Endpoint& peer) {
  const auto address = peer.address();
  const Owned<GSocket> probe(g_socket_new(g_socket_address_get_family(address.get()),
                                          G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_UDP, nullptr));
  if (!probe || !g_socket_connect(probe.get(), address.get(), nullptr, nullptr)) return "";
  return local_endpoint(probe.get()).host;
}

std::string first_outward_address() {
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return "";
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(list, freeifaddrs);
  for (const ifaddrs* item = list; item; item = item->ifa_next) {
    const bool usable = (item->ifa_flags & IFF_RUNNING) && !(item->ifa_flags & IFF_LOOPBACK);
    if (!usable || !item->ifa_addr || item->ifa_addr->sa_family != AF_INET) continue;
    char text[INET_ADDRSTRLEN];
    return inet_ntop(AF_INET, &reinterpret_cast<sockaddr_in*>(item->ifa_addr)->sin_addr, text,
                     sizeof text);
  }
  return "";
}

std::string reachable_host(const Endpoint& server, const std::optional<Endpoint>& peer) {
  const bool local_peer = peer && peer->is_loopback();
  if (server.is_loopback()) return local_peer ? server.host : "";
  if (!server.is_any()) return server.host;
  // A peer on this machine is usually a router, with the ground station behind it.
  const std::string host = peer && !local_peer ? address_towards(*peer) : first_outward_address();
  return host.empty() && local_peer ? peer->host : host;
}

}  // namespace

std::string stream_url(const Endpoint& server) { return "rtsp://" + server.text() + kStreamPath; }

std::string advertised_uri(const Status& status, const std::optional<Endpoint>& peer) {
  if (status.rtsp && !status.facts.rtsp_has_password) {
    const std::string host = reachable_host(*status.rtsp, peer);
    if (!host.empty()) return stream_url({host, status.rtsp->port});
  }
  return status.facts.udp_port ? concat("udp://0.0.0.0:", status.facts.udp_port) : "";
}

}  // namespace tpu::feed
