// What the driver needs of USB. libusb implements it, and so does the simulated Coral.
#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tpuinfer/tensor.h"

namespace tpu::usb {

enum class Identity { kBootLoader, kRuntime };
enum class Speed { kUnknown, kLow, kFull, kHigh, kSuper };

/// "USB 2.0 (480 Mbit/s)" and the like.
std::string_view to_string(Speed speed);

/// A Coral has no serial number, so only its port tells it from another.
struct DeviceInfo {
  std::string port;  // bus and port path, as in "1-1.2"
  Identity identity = Identity::kRuntime;
  Speed speed = Speed::kUnknown;
};

struct ControlSetup {
  uint8_t type = 0, request = 0;
  uint16_t value = 0, index = 0;
};

enum class Status { kOk, kCancelled, kStall, kOverflow, kGone, kFailed };

/// The driver numbers its transfers from 0 up to this, so that a transport can preallocate them.
inline constexpr int kMaxTransfers = 48;

class Listener {
 public:
  /// Called inside Connection::poll. It may submit and cancel, and nothing else.
  virtual void transfer_ended(int id, Status status, size_t moved) noexcept = 0;

 protected:
  ~Listener() = default;
};

/// An open Coral whose interface is claimed. One thread uses it, except for interrupt().
/// Destroying it cancels and reaps the transfers in flight.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual DeviceInfo info() const = 0;
  /// Blocks, and returns the bytes moved. Throws Error.
  virtual size_t control(const ControlSetup& setup, std::span<uint8_t> data,
                         std::chrono::milliseconds limit) = 0;
  /// Resets the port. False: the device left the bus, and must be opened again when it is back.
  virtual bool reset() = 0;

  /// Starts a transfer, which has no time limit. With kOk, its end will be reported to poll().
  virtual Status submit(int id, uint8_t endpoint, std::span<uint8_t> data) = 0;
  virtual void cancel(int id) = 0;
  /// Reports ended transfers. Returns when there were some, on interrupt(), or after `limit`.
  virtual void poll(Listener& listener, std::chrono::microseconds limit) = 0;
  /// Ends the current poll(), or else the next. Any thread may call it.
  virtual void interrupt() = 0;
};

/// Where Corals are found. Any thread may call it.
class Bus {
 public:
  virtual ~Bus() = default;

  /// Sorted by port.
  virtual std::vector<DeviceInfo> list() = 0;
  /// Opens and claims, without disturbing a program that has the device.
  /// Throws Error: kDeviceAbsent, kDeviceDenied, kDeviceBusy or kDeviceFault.
  virtual std::unique_ptr<Connection> open(const std::string& port) = 0;
  virtual bool simulated() const { return false; }
};

}  // namespace tpu::usb
