#include "app/drone-feed/service/mavlink_link.h"

#include <fcntl.h>
#include <termios.h>

#include <cstring>
#include <map>

#include "app/drone-feed/base/log.h"

namespace tpu::feed {
namespace {

constexpr size_t kMostPeers = 4;
using Chunk = std::array<uint8_t, 8192>;

bool make_raw(int port, int baud) {
  const std::map<int, speed_t> speeds = {{9600, B9600},      {19200, B19200},   {38400, B38400},
                                         {57600, B57600},    {115200, B115200}, {230400, B230400},
                                         {460800, B460800},  {500000, B500000}, {921600, B921600},
                                         {1500000, B1500000}};
  termios mode{};
  if (tcgetattr(port, &mode) != 0) return false;
  cfmakeraw(&mode);
  mode.c_cflag = (mode.c_cflag | CLOCAL | CREAD) & ~(CRTSCTS | CSTOPB);
  return cfsetspeed(&mode, speeds.at(baud)) == 0 && tcsetattr(port, TCSANOW, &mode) == 0;
}

}  // namespace

MavlinkLink::MavlinkLink(const MavlinkSettings& settings, const Describe& describe)
    : settings_(settings),
      camera_(
          settings.system_id,
          [this, describe] {
            return describe(peers_.empty() ? std::nullopt : std::optional(peers_.back()));
          },
          [this](std::span<const uint8_t> bytes) { send(bytes); }),
      heartbeat_(watch_interval(std::chrono::seconds(1), [this] { beat(); })) {
  if (settings.connect) resolver_.emplace(*settings.connect);
  if (settings.listen) use_socket(*settings.listen);
  beat();
}

void MavlinkLink::beat() {
  if (!settings_.serial.empty() && !serial_) open_serial();
  if (resolver_ && !socket_) {
    if (const auto peer = resolver_->poll()) {
      peers_ = {*peer};
      use_socket(peer->sender());
      g_socket_set_broadcast(socket_.get(), TRUE);
    }
  }
  camera_.send_heartbeat();
}

void MavlinkLink::use_socket(const Endpoint& local) {
  socket_ = bind_socket(local, G_SOCKET_TYPE_DATAGRAM, "MAVLink");
  input_ = watch_readable(g_socket_get_fd(socket_.get()), [this] { read_socket(); });
}

void MavlinkLink::open_serial() {
  Descriptor port(open(settings_.serial.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  if (!port || !make_raw(port.get(), settings_.baud)) {
    return warn("cannot use ", settings_.serial, " for MAVLink: ", std::strerror(errno),
                ". It must be a serial port, and this user in the group dialout. Retrying");
  }
  serial_ = std::move(port);
  input_ = watch_readable(serial_.get(), [this] { read_serial(); });
}

void MavlinkLink::read_socket() {
  Chunk bytes;
  Owned<GSocketAddress> from;
  const gssize count =
      g_socket_receive_from(socket_.get(), Out(from), reinterpret_cast<char*>(bytes.data()),
                            bytes.size(), nullptr, nullptr);
  if (count <= 0) return;
  if (settings_.listen) {
    const Endpoint peer = Endpoint::of(from.get());
    std::erase(peers_, peer);
    peers_.push_back(peer);
    if (peers_.size() > kMostPeers) peers_.pop_front();
  }
  camera_.receive(std::span(bytes).first(count));
}

void MavlinkLink::read_serial() {
  Chunk bytes;
  const ssize_t count = read(serial_.get(), bytes.data(), bytes.size());
  if (count > 0) return camera_.receive(std::span(bytes).first(count));
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  warn("the MAVLink port ", settings_.serial, " has gone. Retrying");
  input_.reset();
  serial_ = Descriptor();
}

// What does not go out is lost, as on any radio link, and is asked for again.
void MavlinkLink::send(std::span<const uint8_t> bytes) {
  if (serial_) std::ignore = write(serial_.get(), bytes.data(), bytes.size());
  for (const Endpoint& peer : peers_) {
    g_socket_send_to(socket_.get(), peer.address().get(),
                     reinterpret_cast<const char*>(bytes.data()), bytes.size(), nullptr, nullptr);
  }
}

}  // namespace tpu::feed
