#include "driver/runtime/port_book.h"

#include <algorithm>

#include "tpuinfer/error.h"

namespace tpu::runtime {
namespace {

Error absence(const Selector& selector, size_t present) {
  if (present == 0)
    return {
        ErrorCode::kDeviceAbsent,
        "no Coral is connected; plug one in and see `tpuctl list`, or use the backend sim or cpu"};
  const std::string wanted = selector.index ? std::to_string(*selector.index) : selector.port;
  return {ErrorCode::kDeviceAbsent, concat("there is no Coral at usb:", wanted,
                                           "; `tpuctl list` shows the ", present, " connected")};
}

}  // namespace

std::unique_ptr<usb::Connection> PortBook::open(usb::Bus& bus, const Selector& selector,
                                                const std::string& own) {
  const std::vector<usb::DeviceInfo> present = bus.list();
  std::vector<std::string> ports = selector.choose(present);
  // Places in the list shift when another Coral leaves; a port stays what it was.
  if (std::ranges::find(present, own, &usb::DeviceInfo::port) != present.end()) ports = {own};

  const std::lock_guard lock(mutex_);
  Error reason = absence(selector, present.size());
  for (const std::string& port : ports) {
    try {
      if (port != own && booked_.contains(port))
        fail(ErrorCode::kDeviceBusy, "the Coral at usb:", port,
             " is busy in this program; give its users the same device setting, and they share it");
      std::unique_ptr<usb::Connection> connection = bus.open(port);
      booked_.erase(own);
      booked_.insert(port);
      return connection;
    } catch (const Error& error) {
      reason = error;
    }
  }
  throw Error(reason);
}

void PortBook::move(const std::string& from, const std::string& to) {
  const std::lock_guard lock(mutex_);
  booked_.erase(from);
  if (!to.empty()) booked_.insert(to);
}

}  // namespace tpu::runtime
