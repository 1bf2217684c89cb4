// The flight controller's protocols, with their seeds.
#include <algorithm>
#include <cmath>
#include <sstream>

#include "app/drone-feed/flight/mavlink/camera.h"
#include "app/drone-feed/flight/mavlink/log_file.h"
#include "app/drone-feed/flight/mavlink/own_log.h"
#include "app/drone-feed/flight/mavlink/vehicle.h"
#include "app/drone-feed/flight/mavlink/writing.h"
#include "app/drone-feed/flight/msp/flight_controller.h"
#include "tests/fuzz/targets.h"

namespace tpu::fuzz {
namespace {

using namespace std::chrono_literals;

void check_reading(const reading::Reading& reading) {
  if (const auto* position = std::get_if<reading::Position>(&reading)) {
    require(std::abs(position->place.latitude) < 90, "a position is on the earth");
  } else if (const auto* attitude = std::get_if<reading::Attitude>(&reading)) {
    require(std::isfinite(attitude->angles.yaw), "an attitude is made of numbers");
  } else if (const auto* gimbal = std::get_if<reading::Gimbal>(&reading)) {
    require(std::isfinite(gimbal->angles.yaw), "a gimbal's angles are numbers");
  }
}

void in_pieces(ByteView bytes, size_t piece, const std::function<void(ByteView)>& take) {
  for (size_t at = 0; at < bytes.size(); at += piece) {
    take(bytes.subspan(at, std::min(piece, bytes.size() - at)));
  }
}

/// Of two such packets, the parser takes whichever is first complete, so cuts do matter.
bool has_overlapping_packets(ByteView bytes) {
  for (size_t at = 0, end = 0; at < bytes.size(); ++at) {
    const mavlink::Framing framing = mavlink::frame_at(bytes.subspan(at));
    if (framing.kind != mavlink::Framing::kSound) continue;
    if (at < end) return true;
    end = at + framing.size;
  }
  return false;
}

/// What a camera answers to bytes that arrive in pieces of a given size.
std::vector<Bytes> answers_to(ByteView bytes, size_t piece) {
  std::vector<Bytes> answers;
  mavlink::Component component(
      0, [&](ByteView packet) { answers.emplace_back(packet.begin(), packet.end()); });
  mavlink::CameraState state{
      .uri = "rtsp://192.0.2.1:8554/feed", .can_record = true, .can_mark = true};
  mavlink::Camera camera(component, {[&] { return state; }, [](bool) {}, [] { return true; }});
  mavlink::Vehicle vehicle({},
                           [](auto, const reading::Reading& reading) { check_reading(reading); });
  in_pieces(bytes, piece, [&](ByteView some) {
    component.receive(some, [&](const mavlink::Packet& packet) {
      camera.handle(packet);
      vehicle.handle(packet, 1s);
    });
  });
  return answers;
}

/// The kinds of the readings in MSP that arrives so.
std::vector<size_t> readings_in(ByteView bytes, size_t piece) {
  std::vector<size_t> kinds;
  msp::FlightController controller(true, [&](auto, const reading::Reading& reading) {
    check_reading(reading);
    kinds.push_back(reading.index());
  });
  in_pieces(bytes, piece, [&](ByteView some) { controller.receive(some, 1s); });
  const std::string text(bytes.begin(), bytes.end());
  require(controller.show(text).size() <= 27, "a text fits the OSD");
  return kinds;
}

void append(Bytes& bytes, const Bytes& more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

Bytes msp_reply(msp::Command command, const Bytes& payload) {
  Bytes bytes = msp::request(command, payload);
  bytes[2] = '>';
  return bytes;
}

template <class Message>
Bytes command(uint16_t number, float parameter) {
  return encode(mavlink::pack(Message{.param1 = parameter, .command = number}, {255, 190}));
}

}  // namespace

// A checksum stops nearly every mutation at the parser, so the bytes come again as a payload.
bool try_mavlink(ByteView given) {
  Bytes bytes;
  if (given.size() > 4) {
    mavlink::Packet packet{given[0] | (given[1] & 1U) << 8, {given[2], given[3]}};
    std::copy_n(given.begin() + 4, std::min(given.size() - 4, packet.payload.size()),
                packet.payload.begin());
    if (const auto report = read_report(packet)) check_reading(report->reading);
    bytes = encode(packet);
    if (mavlink::frame_at(bytes).kind != mavlink::Framing::kSound) bytes.clear();
  }
  bytes.insert(bytes.end(), given.begin(), given.end());
  const std::vector<Bytes> answers = answers_to(bytes, bytes.size());
  require(answers == answers_to(bytes, 1 + bytes.size() % 7) || has_overlapping_packets(bytes),
          "cuts in the stream change nothing");
  for (const Bytes& answer : answers) {
    int packets = 0;
    mavlink::Parser().feed(answer, [&](const mavlink::Packet& packet) {
      ++packets;
      require(!mavlink::read_command(packet), "the camera sends no command");
    });
    require(packets == 1, "an answer is one sound packet");
  }
  return !answers.empty();
}

bool try_tlog(ByteView bytes) {
  std::istringstream file(std::string(bytes.begin(), bytes.end()));
  mavlink::LogReader reader(file);
  const reading::Handler check = [](std::chrono::nanoseconds time,
                                    const reading::Reading& reading) {
    require(abs(time) < std::chrono::years(2), "a reading's time is near the log's start");
    check_reading(reading);
  };
  mavlink::Vehicle vehicle({}, check);
  mavlink::OwnLogReader own;
  while (const auto entry = reader.next()) {
    vehicle.handle(entry->packet, entry->time);
    own.handle(entry->packet, entry->time, check);
  }
  const mavlink::LogSummary& summary = reader.summary();
  return summary.start && summary.damaged_bytes == 0 && !summary.is_cut_short;
}

bool try_msp(ByteView given) {
  Bytes bytes(given.begin(), given.end());
  if (!given.empty()) {
    const ByteView payload = given.subspan(1, std::min<size_t>(given.size() - 1, 128));
    append(bytes, msp_reply(msp::Command(given[0]), {payload.begin(), payload.end()}));
  }
  const std::vector<size_t> kinds = readings_in(bytes, bytes.size());
  require(kinds == readings_in(bytes, 1 + bytes.size() % 7), "cuts in the stream change nothing");
  return !kinds.empty();
}

std::vector<Bytes> mavlink_seeds() {
  using mavlink::CommandInt, mavlink::CommandLong;
  constexpr uint16_t kRequestMessage = 512, kRequestCamera = 521, kRequestStream = 2504;
  const Bytes autopilot = encode(pack(mavlink::Heartbeat{.type = 2, .autopilot = 3}, {7, 1}));
  std::vector<Bytes> seeds;
  for (const Bytes& request :
       {command<CommandLong>(kRequestMessage, 259), command<CommandInt>(kRequestMessage, 269),
        command<CommandLong>(kRequestCamera, 1), command<CommandLong>(kRequestStream, 0)}) {
    append(seeds.emplace_back(autopilot), request);
  }
  return seeds;
}

std::vector<Bytes> tlog_seeds() {
  const UtcTime start(1'750'000'000s);
  Bytes log;
  for (const reading::Reading& reading : std::initializer_list<reading::Reading>{
           reading::Position{{47, 8}, 30}, reading::Attitude{{1, 2, 3}}, reading::Gimbal{},
           reading::Gps{true}, reading::Clock{start}, reading::Channels{}, reading::Battery{16},
           reading::Landed{}, reading::Zoom{30}, reading::Crowd{true}}) {
    append(log, log_entry(start, mavlink::write_report(reading, 5s)));
  }
  mavlink::OwnLogWriter writer(5s, start, {{"hfov", 60}});
  const vision::Patch patch{{48, 8, 1200, 1200, 0, 0, 2, 2}, {500, 510, INT16_MIN, 505}};
  writer.add(5s, reading::Tiles{std::make_shared<vision::Terrain>(std::vector{patch})});
  writer.add(5s, reading::Terrain{{47, 8}, 500, 30, 100});
  writer.add(6s, reading::Home{{47, 8}, 500, true});
  const std::string own = writer.take();
  return {log, Bytes(own.begin(), own.end())};
}

std::vector<Bytes> msp_seeds() {
  using enum msp::Command;
  Bytes identity = msp_reply(kFirmware, {'B', 'T', 'F', 'L'});
  append(identity, msp_reply(kApiVersion, {0, 1, 47}));
  append(identity, msp_reply(kSetText, {}));
  append(identity, msp_reply(kAltitude, Bytes(6, 1)));
  std::vector<Bytes> seeds;
  for (const msp::Command command : {kGps, kAttitude, kChannels, kBattery}) {
    append(seeds.emplace_back(identity), msp_reply(command, Bytes(18, 2)));
  }
  append(seeds.emplace_back(identity), msp_reply(kClock, {0xe8, 7, 2, 29, 13, 5, 9, 250, 0}));
  return seeds;
}

}  // namespace tpu::fuzz
