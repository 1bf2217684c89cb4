#pragma once

#include <map>

#include "driver/chip/registers.h"
#include "driver/sim/sim_core.h"

namespace tpu::sim {

/// The simulated Coral's control endpoint while it is in its boot loader.
class BootLoader {
 public:
  /// Throws Violation.
  size_t request(const usb::ControlSetup& setup, std::span<uint8_t> data);
  bool has_firmware() const { return complete_; }

 private:
  size_t bytes_ = 0;
  bool complete_ = false;
};

/// The same endpoint while it runs its firmware.
class RegisterFile {
 public:
  /// A Coral that was closed before is asleep with its clock gated.
  explicit RegisterFile(bool was_closed = false);

  /// Throws Violation.
  size_t request(const usb::ControlSetup& setup, std::span<uint8_t> data);
  uint64_t& operator[](chip::Register which) { return values_[which.address]; }
  bool asleep() {
    return chip::reg::kPowerState.of((*this)[chip::reg::kPower]) != chip::reg::kAwake;
  }
  /// Whether the host has started every part of the core.
  bool started();
  /// Gives the sensor a reading, if the host has turned it on.
  void sense(float celsius);

 private:
  uint64_t read(chip::Register which);
  void write(chip::Register which, uint64_t value);

  std::map<uint32_t, uint64_t> values_;
  int reads_until_settled_ = 0;
};

}  // namespace tpu::sim
