#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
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

/// The ports of one bus that this process's devices count as theirs. A Coral is unclaimed while it
/// re-enumerates, and this keeps a sibling from taking it then.
class PortBook {
 public:
  /// Opens a Coral that fits and is in no one's hands, and books it in place of `own`, which is
  /// tried first. Throws Error with the best reason why there is none.
  std::unique_ptr<usb::Connection> open(usb::Bus& bus, const Selector& selector,
                                        const std::string& own);
  /// Either may be empty.
  void move(const std::string& from, const std::string& to);

 private:
  std::mutex mutex_;
  std::set<std::string> booked_;
};

}  // namespace tpu::runtime
