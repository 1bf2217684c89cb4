#include "driver/runtime/selector.h"

#include <algorithm>
#include <charconv>

#include "tpuinfer/error.h"

namespace tpu::runtime {
namespace {

/// A bus number, a dash, and port numbers between dots.
bool is_port_path(std::string_view text) {
  char separator = '-';
  for (size_t at; (at = text.find_first_not_of("0123456789")) != text.npos; separator = '.') {
    if (at == 0 || text[at] != separator) return false;
    text.remove_prefix(at + 1);
  }
  return separator == '.' && !text.empty();
}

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

Selector Selector::parse(const std::string& text) {
  constexpr std::string_view kPrefix = "usb:";
  if (text.empty() || text == "usb") return {};
  if (text.starts_with(kPrefix)) {
    const std::string rest = text.substr(kPrefix.size());
    size_t number = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
    if (error == std::errc() && end == rest.data() + rest.size()) return {.index = number};
    if (is_port_path(rest)) return {.port = rest};
  }
  fail(ErrorCode::kInvalidArgument, "'", text,
       "' is not a device; write usb, a number as in usb:0, or a port as in usb:1-1.2");
}

std::vector<std::string> Selector::choose(const std::vector<usb::DeviceInfo>& present) const {
  std::vector<std::string> ports;
  for (size_t at = 0; at < present.size(); ++at)
    if (any() || index == at || port == present[at].port) ports.push_back(present[at].port);
  return ports;
}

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
