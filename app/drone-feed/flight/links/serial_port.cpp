#include "app/drone-feed/flight/links/serial_port.h"

#include <fcntl.h>
#include <termios.h>

#include <array>
#include <cstring>
#include <map>
#include <thread>

#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

/// A UART would wake the reader for every few bytes, so they are left to gather for this long.
constexpr std::chrono::milliseconds kGatheringTime(10);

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

SerialPort::SerialPort(std::string path, int baud, const std::string& protocol, Receiver receiver)
    : path_(std::move(path)),
      receiver_(std::move(receiver)),
      port_(open(path_.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) {
  if (!port_ || !make_raw(port_.get(), baud)) {
    fail(ErrorCode::kIo, "cannot use ", path_, " for ", protocol, ": ", std::strerror(errno),
         ". It must be a serial port, and this user in the group dialout");
  }
  input_ = watch_readable(port_.get(), [this] { read_some(); });
}

void SerialPort::send(std::span<const uint8_t> bytes) {
  if (!bytes.empty()) std::ignore = write(port_.get(), bytes.data(), bytes.size());
}

void SerialPort::read_some() {
  std::array<uint8_t, 4096> bytes;
  const ssize_t count = read(port_.get(), bytes.data(), bytes.size());
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (count <= 0) fail(ErrorCode::kIo, "the port ", path_, " has gone");
  receiver_(std::span(bytes).first(count));
  std::this_thread::sleep_for(kGatheringTime);
}

}  // namespace tpu::feed
