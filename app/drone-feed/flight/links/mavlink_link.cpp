// MAVLink over UDP or a serial port: telemetry in, alerts out, and the camera protocol.
#include <deque>
#include <utility>

#include "app/drone-feed/flight/links/advertised_uri.h"
#include "app/drone-feed/flight/links/flight_link.h"
#include "app/drone-feed/flight/links/log_player.h"
#include "app/drone-feed/flight/links/serial_port.h"
#include "app/drone-feed/flight/mavlink/camera.h"
#include "app/drone-feed/flight/mavlink/vehicle.h"

namespace tpu::feed {
namespace {

constexpr size_t kMostPeers = 4;
constexpr std::chrono::milliseconds kLinkTick(250);
constexpr std::chrono::seconds kAlertSpacing(1);

std::string link_summary(const MavlinkSettings& link) {
  if (link.connect) return "MAVLink sends to " + link.connect->text();
  if (link.listen) return "MAVLink listens on " + link.listen->text();
  return concat("MAVLink uses ", link.serial, " at ", link.baud, " baud");
}

/// A log or MSP takes its place.
bool is_telemetry_source(const FlightSettings& settings) {
  return settings.telemetry.file.empty() && settings.msp.serial.empty();
}

class MavlinkLink final : public FlightLink {
 public:
  MavlinkLink(const FlightSettings& settings, bool asks_for_telemetry, Telemetry& telemetry,
              AlertChannel& alerts, Controls& controls, const Frames& frames,
              const StatusReader& status);

 private:
  static Advice advice_for(const MavlinkSettings& link);
  void use_socket(const Endpoint& local);
  void read_socket();
  void receive(std::span<const uint8_t> bytes);
  void send(std::span<const uint8_t> bytes);
  void tick();
  void warn_of_neighbours();
  mavlink::CameraState camera_state(const Status& status) const;

  const FlightSettings settings_;
  const bool asks_for_telemetry_;
  Telemetry& telemetry_;
  const Frames& frames_;
  std::deque<Endpoint> peers_;  // the last heard is at the back
  Owned<GSocket> socket_;
  std::optional<SerialPort> serial_;
  mavlink::Component component_;
  mavlink::Camera camera_;
  mavlink::Vehicle vehicle_;
  Nanoseconds last_alone_ = uptime();
  bool told_of_camera_ = false;
  std::string gimbal_advice_;
  Watch input_, heartbeat_, ticker_;
};

MavlinkLink::MavlinkLink(const FlightSettings& settings, bool asks_for_telemetry,
                         Telemetry& telemetry, AlertChannel& alerts, Controls& controls,
                         const Frames& frames, const StatusReader& status)
    : FlightLink(advice_for(settings.mavlink), asks_for_telemetry, alerts),
      settings_(settings),
      asks_for_telemetry_(asks_for_telemetry),
      telemetry_(telemetry),
      frames_(frames),
      component_(settings.mavlink.system_id, std::bind_front(&MavlinkLink::send, this)),
      camera_(component_, {.describe = [this, &status] { return camera_state(status()); },
                           .record = [&controls](bool wanted) { controls.recording = wanted; },
                           .mark = [&controls] { return controls.mark(); }}),
      vehicle_(choice_of(settings),
               [this](Nanoseconds time, const reading::Reading& reading) {
                 if (is_telemetry_source(settings_)) telemetry_.add(time, reading);
               }),
      heartbeat_(watch_interval(std::chrono::seconds(1),
                                [this] { component_.send(component_.own_heartbeat()); })),
      ticker_(watch_interval(kLinkTick, [this] { tick(); })) {
  const MavlinkSettings& link = settings.mavlink;
  if (link.connect) {
    peers_ = {link.connect->resolved()};
    use_socket(peers_[0].sender());
    g_socket_set_broadcast(socket_.get(), TRUE);
  } else if (link.listen) {
    use_socket(*link.listen);
  } else {
    serial_.emplace(link.serial, link.baud, "MAVLink",
                    std::bind_front(&MavlinkLink::receive, this));
  }
  component_.send(component_.own_heartbeat());
}

FlightLink::Advice MavlinkLink::advice_for(const MavlinkSettings& link) {
  const std::string system =
      link.system_id ? concat(", and that its system is mavlink.system_id, ", link.system_id) : "";
  if (!link.serial.empty()) {
    Advice advice = serial_advice(link.serial, link.baud, "MAVLink 2");
    advice.no_sense += system;
    return advice;
  }
  const std::string text = concat(link_summary(link),
                                  " and hears no flight controller. Check that "
                                  "a router passes its messages on",
                                  system);
  return {text, text};
}

void MavlinkLink::use_socket(const Endpoint& local) {
  socket_ = bind_socket(local, G_SOCKET_TYPE_DATAGRAM, "MAVLink");
  input_ = watch_readable(g_socket_get_fd(socket_.get()), [this] { read_socket(); });
}

void MavlinkLink::read_socket() {
  std::array<uint8_t, 8192> bytes;
  Owned<GSocketAddress> from;
  const gssize count =
      g_socket_receive_from(socket_.get(), Out(from), reinterpret_cast<char*>(bytes.data()),
                            bytes.size(), nullptr, nullptr);
  if (count <= 0) return;
  if (settings_.mavlink.listen) {
    const Endpoint peer = Endpoint::of(from.get());
    std::erase(peers_, peer);
    peers_.push_back(peer);
    if (peers_.size() > kMostPeers) peers_.pop_front();
  }
  receive(std::span(bytes).first(count));
}

void MavlinkLink::receive(std::span<const uint8_t> bytes) {
  const Nanoseconds arrival = uptime();
  bool understood = false;
  component_.receive(bytes, [&](const mavlink::Packet& packet) {
    understood |= vehicle_.handle(packet, arrival) || !asks_for_telemetry_;
    camera_.handle(packet);
  });
  heard(understood);
}

void MavlinkLink::tick() {
  if (const auto alert = next_alert(kAlertSpacing)) component_.send(mavlink::status_text(*alert));
  warn_of_neighbours();
  // A ground station may come and go, but a wire should not be silent.
  if (serial_ || asks_for_telemetry_) check_for_silence();
  if (!asks_for_telemetry_) return;
  for (const mavlink::Packet& request : vehicle_.requests(
           {.gimbal = settings_.view.gimbal, .channels = settings_.switches.any()}, uptime())) {
    component_.send(request);
  }
}

void MavlinkLink::warn_of_neighbours() {
  if (component_.shares_ground_stations_id()) {
    warn("MAVLink system ", int{component_.address().system},
         " is a ground station's, so the camera sends no heartbeat, which could hold off the "
         "aircraft's failsafe. Set system_id under [mavlink] to the aircraft's, and give the "
         "ground station another");
  }
  if (component_.has_other_camera() && !std::exchange(told_of_camera_, true)) {
    say("The aircraft has another MAVLink camera, so this one is now component ",
        int{component_.address().component});
  }
  if (!asks_for_telemetry_) return;
  // An antenna tracker passes for an aircraft until its heartbeat comes.
  if (!vehicle_.is_crowded()) last_alone_ = uptime();
  if (uptime() - last_alone_ > std::chrono::seconds(2))
    warn("on the MAVLink link ", vehicle_.aircraft_advice());
  const std::string advice = settings_.view.gimbal ? vehicle_.gimbal_advice() : "";
  if (std::exchange(gimbal_advice_, advice) != advice && !advice.empty()) warn(advice);
}

// What does not go out is lost, as on any radio link, and is asked for again.
void MavlinkLink::send(std::span<const uint8_t> bytes) {
  if (serial_) serial_->send(bytes);
  for (const Endpoint& peer : peers_) {
    g_socket_send_to(socket_.get(), peer.address().get(),
                     reinterpret_cast<const char*>(bytes.data()), bytes.size(), nullptr, nullptr);
  }
}

mavlink::CameraState MavlinkLink::camera_state(const Status& status) const {
  const auto asker = peers_.empty() ? std::nullopt : std::optional(peers_.back());
  const auto video = frames_.format();
  const SourceFacts& asked = status.facts.footage;
  mavlink::CameraState state{
      .uptime_ms = static_cast<uint32_t>(uptime() / std::chrono::milliseconds(1)),
      .uri = settings_.mavlink.uri.empty() ? advertised_uri(status, asker) : settings_.mavlink.uri,
      .width = static_cast<uint16_t>(video ? video->width & ~1 : asked.width),
      .height = static_cast<uint16_t>(video ? video->height & ~1 : asked.height),
      .frame_rate = video ? 1.0F * video->fps_n / video->fps_d : asked.fps,
      .bits_per_second = 1000U * status.facts.bitrate_kbps,
      .can_record = status.facts.can_record,
      .recording = status.recording,
      .can_mark = status.keeps_marks,
      .position = telemetry_.at(frames_.last_time()).position.value_or(reading::Position{})};
  if (state.uri.empty() && video) {
    warn(
        "MAVLink has no stream to advertise: a ground station cannot open one that is on "
        "loopback or needs a password. Add a UDP output, or set mavlink.uri");
  }
  return state;
}

}  // namespace

template <>
void plan_part<"mavlink">(Plan& plan, Telemetry& telemetry, AlertChannel& alerts,
                          Controls& controls, Frames& frames, const StatusReader& status) {
  plan.declare<MavlinkSettings>();
  const auto flight = FlightSettings::of(plan.settings);
  if (!flight.mavlink.links()) return;
  const auto open = [&, flight, asks = is_telemetry_source(flight) && plan.facts.needs_telemetry] {
    return std::make_unique<MavlinkLink>(flight, asks, telemetry, alerts, controls, frames, status);
  };
  plan.add({.tag = "mavlink",
            .name = "the MAVLink link",
            .summary = link_summary(flight.mavlink),
            .open = open});
}

}  // namespace tpu::feed
