#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tpuinfer/transport.h"

namespace tpu::runtime {

/// Which Coral the user asked for: by place in the list, by port, or any.
struct Selector {
  std::optional<size_t> index;
  std::string port;

  /// Throws Error(kInvalidArgument).
  static Selector parse(const std::string& text);
  bool any() const { return !index && port.empty(); }
  /// The ports of those present that fit.
  std::vector<std::string> choose(const std::vector<usb::DeviceInfo>& present) const;
  bool operator==(const Selector&) const = default;
};

}  // namespace tpu::runtime
