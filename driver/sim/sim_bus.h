#pragma once

#include <deque>

#include "driver/sim/sim_coral.h"

namespace tpu::sim {

/// Simulated Corals, which can run the given models. They start in their boot loaders.
/// It must outlive its connections.
class SimBus final : public usb::Bus {
 public:
  /// Throws Error.
  SimBus(const std::vector<Twins>& models, const SimOptions& options);

  std::vector<usb::DeviceInfo> list() override;
  std::unique_ptr<usb::Connection> open(const std::string& port) override;
  bool simulated() const override { return true; }

  SimCoral& coral(size_t index) { return corals_.at(index); }

 private:
  std::deque<SimCoral> corals_;
};

/// A simulated Coral boots on any bytes; these are a few blocks of them.
Bytes firmware_image();

}  // namespace tpu::sim
