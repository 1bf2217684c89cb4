// Prints the readings of a .tlog, one a line, for compare_logs.js.
#include <iomanip>
#include <iostream>

#include "app/drone-feed/mavlink/log_file.h"
#include "tpuinfer/error.h"
#include "tpuinfer/file.h"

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
void print(const Landed& /*landed*/) {}

}  // namespace
}  // namespace tpu::reading

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: print_log FILE");
  tpu::mavlink::read_log(tpu::read_file(arguments[1], "log", 1 << 30), 0,
                         [](std::chrono::nanoseconds, const tpu::reading::Reading& reading) {
                           std::visit([](const auto& kind) { tpu::reading::print(kind); }, reading);
                         });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
