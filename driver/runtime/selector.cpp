#include "driver/runtime/selector.h"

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

}  // namespace tpu::runtime
