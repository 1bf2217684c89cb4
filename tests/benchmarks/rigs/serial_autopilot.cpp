// serial_autopilot LOG PORT: in a guest, makes PORT a pseudo-terminal and plays a .tlog of MAVLink
// 2 into it, each packet at its time.

#include <endian.h>
#include <pty.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <thread>

int main(int count, char** arguments) {
  constexpr size_t kHeaderBytes = 10, kChecksumBytes = 2;
  termios raw{};
  cfmakeraw(&raw);
  int wire = 0, port = 0;
  std::FILE* log = count == 3 ? std::fopen(arguments[1], "rb") : nullptr;
  if (!log || openpty(&wire, &port, nullptr, &raw, nullptr) != 0 ||
      symlink(ttyname(port), arguments[2]) != 0) {
    std::perror("usage: serial_autopilot LOG PORT");
    return 1;
  }
  const auto start = std::chrono::steady_clock::now();
  std::array<uint8_t, kHeaderBytes + UINT8_MAX + kChecksumBytes> packet{};
  for (uint64_t stamp = 0; std::fread(&stamp, sizeof stamp, 1, log) == 1;) {
    size_t size = std::fread(packet.data(), 1, kHeaderBytes, log);
    size += std::fread(&packet[size], 1, packet[1] + kChecksumBytes, log);
    std::this_thread::sleep_until(start + std::chrono::microseconds(be64toh(stamp)));
    if (write(wire, packet.data(), size) < 0) return 1;
  }
  return 0;
}
