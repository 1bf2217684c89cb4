// Prints the readings of a .tlog, one a line, for compare_logs.js.
#include <fstream>
#include <iomanip>
#include <iostream>

#include "app/drone-feed/flight/mavlink/log_file.h"
#include "tpuinfer/error.h"

namespace tpu::reading {
namespace {

void print(const char* kind, auto... values) {
  ((std::cout << kind) << ... << concat(' ', std::setprecision(17), values)) << '\n';
}

void print(const Position& at) {
  print("position", at.place.latitude, at.place.longitude, at.height, at.altitude,
        at.velocity.forward, at.velocity.right, at.velocity.down);
}
void print(const Attitude& at) {
  print("attitude", at.angles.roll, at.angles.pitch, at.angles.yaw);
}
void print(const Gimbal& at) {
  print("gimbal", at.angles.roll, at.angles.pitch, at.angles.yaw, at.yaw_from_north);
}
void print(const Gps& gps) {
  print("gps", gps.has_fix, gps.satellites, gps.dilution.value_or(0), gps.accuracy.value_or(0));
}
void print(const Clock& clock) { print("clock", clock.utc.time_since_epoch().count()); }
void print(const Channels& channels) {
  std::apply([](auto... pulses) { print("channels", pulses...); }, channels.pulses);
}
void print(const Battery& battery) { print("battery", battery.volts); }
void print(const Zoom& zoom) { print("zoom", zoom.hfov_degrees); }
// No single message gives these.
void print(const Landed& /*landed*/) {}
void print(const Crowd& /*crowd*/) {}
void print(const Tiles& /*tiles*/) {}
void print(const Home& home) {
  print("home", home.place.latitude, home.place.longitude, home.altitude);
}
void print(const Terrain& ground) {
  print("terrain", ground.place.latitude, ground.place.longitude, ground.altitude, ground.clearance,
        ground.spacing);
}

}  // namespace
}  // namespace tpu::reading

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: print_log FILE");
  std::ifstream file(arguments[1], std::ios::binary);
  if (!file) throw std::invalid_argument("cannot read the log");
  tpu::mavlink::LogReader reader(file);
  while (const auto entry = reader.next()) {
    const auto report = read_report(entry->packet);
    if (!report) continue;
    std::visit([](const auto& kind) { tpu::reading::print(kind); }, report->reading);
    if (report->device > 1) tpu::reading::print("device", int{report->device});
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
