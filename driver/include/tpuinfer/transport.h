// What the driver needs of USB. libusb implements it, and so does the simulated Coral;
// examples/own_transport.cpp is a third.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tpuinfer/error.h"
#include "tpuinfer/tensor.h"

namespace tpu::usb {

/// What a Coral runs, by its USB id: 1a6e:089a after a power-up, and 18d1:9302 with its firmware.
enum class Identity { kBootLoader, kRuntime };
/// The link's: 1.5, 12 or 480 Mbit/s, or 5 Gbit/s and more.
enum class Speed { kUnknown, kLow, kFull, kHigh, kSuper };

/// "USB 2.0 (480 Mbit/s)" and the like.
std::string_view to_string(Speed speed);

/// A Coral has no serial number, so only its port tells it from another.
struct DeviceInfo {
  std::string port;  // bus and port path, as in "1-1.2"
  Identity identity = Identity::kRuntime;
  Speed speed = Speed::kUnknown;
};

/// A control transfer's bmRequestType, bRequest, wValue and wIndex.
struct ControlSetup {
  uint8_t type = 0, request = 0;
  uint16_t value = 0, index = 0;
};

/// How a transfer ended, or why it did not start.
enum class Status {
  kOk,
  kCancelled,
  kStall,     // the endpoint halted
  kOverflow,  // the device sent more than the buffer holds
  kGone,      // the device left the bus
  kFailed,    // anything else
};

/// The driver numbers its transfers from 0 to below this, so that a transport can preallocate them.
/// Connection::max_transfers() may allow more.
inline constexpr int kMaxTransfers = 48;

/// The driver's side of a connection, which a transport tells of each transfer's end.
class Listener {
 public:
  /// Called inside Connection::poll, with the bytes that moved; for one endpoint, in the order of
  /// submission. It may submit and cancel, and nothing else.
  virtual void transfer_ended(int id, Status status, size_t moved) noexcept = 0;

 protected:
  ~Listener() = default;
};

/// An open Coral whose interface is claimed. One thread uses it, except for interrupt().
/// Destroying it cancels and reaps the transfers in flight.
class Connection {
 public:
  virtual ~Connection() = default;

  /// As it was when it was opened.
  virtual DeviceInfo info() const = 0;
  /// A control transfer, in the direction that `setup` gives. Blocks for at most `limit`, and
  /// returns the bytes moved. Throws Error: kDeviceFault.
  virtual size_t control(const ControlSetup& setup, std::span<uint8_t> data,
                         std::chrono::milliseconds limit) = 0;
  /// Resets the port. False: the device left the bus, and must be opened again when it is back.
  virtual bool reset() = 0;
  /// Clears the halt of an endpoint that has no transfer in flight. It must not throw. Without it,
  /// a stalled Coral is recovered by reset().
  virtual void clear_halt(uint8_t /*endpoint*/) {}

  /// How many transfers it can have in flight: kMaxTransfers or more. On USB 2.0, the driver wakes
  /// less often with a few hundred.
  virtual int max_transfers() const { return kMaxTransfers; }
  /// Memory that the link reaches with no copy in the kernel, or none. It is asked for at most
  /// once, and lasts as long as the connection. It may be uncached, so the driver only copies to
  /// and from it.
  virtual std::span<uint8_t> direct_memory(size_t /*bytes*/) { return {}; }
  /// Starts a bulk transfer, which has no time limit. With kOk, its end will be reported by poll(),
  /// and `data` lasts until then. It must not throw, nor write to the data of an OUT endpoint.
  virtual Status submit(int id, uint8_t endpoint, std::span<uint8_t> data) = 0;
  /// Asks a transfer to end; poll() still reports it. It must not throw.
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

  /// The Corals that are plugged in, sorted by port.
  virtual std::vector<DeviceInfo> list() = 0;
  /// Opens and claims, without disturbing a program that has the device.
  /// Throws Error: kDeviceAbsent, kDeviceDenied, kDeviceBusy or kDeviceFault.
  virtual std::unique_ptr<Connection> open(const std::string& port) = 0;
  /// True for the simulator's bus; a session on it reports Backend::kSim.
  virtual bool simulated() const { return false; }
};

}  // namespace tpu::usb
