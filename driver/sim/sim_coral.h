#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <string>

#include "driver/chip/stop_flag.h"
#include "driver/sim/sim_controls.h"

namespace tpu::sim {

enum class Fault {
  kUnplug,    // gone for a moment, and back in its boot loader
  kBrownOut,  // back in its boot loader at once
  kStall,
  kShortTransfer,
  kAlarm,
  kSilence,  // no bulk traffic until a port reset
};
inline constexpr std::array kFaults = {Fault::kUnplug,        Fault::kBrownOut, Fault::kStall,
                                       Fault::kShortTransfer, Fault::kAlarm,    Fault::kSilence};

struct SimOptions {
  size_t devices = 1;
  usb::Speed speed = usb::Speed::kHigh;
  Kernels kernels = Kernels::kFast;
  /// If not 0, a fault follows every so many inferences, of each kind in turn.
  uint64_t fault_interval = 0;
};

struct SimReport {
  uint64_t transfers = 0, resets = 0, firmware_loads = 0, caching_runs = 0, inferences = 0;
  bool asleep = false;
  std::vector<std::string> violations;
};

/// One simulated Coral, as its USB port sees it. Any thread may call it.
class SimCoral {
 public:
  /// A transfer that the host has submitted.
  struct Transfer {
    int id = 0;
    uint8_t endpoint = 0;
    std::span<uint8_t> data;
    size_t moved = 0;
    usb::Status status = usb::Status::kOk;
    bool cancelled = false;
  };

  SimCoral(std::string port, const std::vector<std::shared_ptr<Twin>>& twins,
           const SimOptions& options);

  /// Nothing while it is off the bus.
  std::optional<usb::DeviceInfo> info() const;
  /// Returns a ticket for the calls below, which lapses when it leaves the bus. Throws Error.
  uint64_t claim();
  void release(uint64_t ticket);
  bool honours(uint64_t ticket) const;
  size_t control(uint64_t ticket, const usb::ControlSetup& setup, std::span<uint8_t> data);
  bool reset(uint64_t ticket);
  /// Ends one of the transfers, which are in order of submission, and takes it out; if it can.
  std::optional<Transfer> advance(uint64_t ticket, std::vector<Transfer>& pending);

  /// It comes back in its boot loader.
  void set_plugged(bool plugged);
  /// Strikes the transfer that ends after `skipped` others, control transfers included.
  void schedule(Fault fault, uint64_t skipped);
  void set_celsius(float celsius);
  /// It works on, unless the driver should find the alarm fatal.
  void raise_alarm(chip::Alarm alarm);
  SimReport report() const;

 private:
  bool present() const { return chip::Clock::now() >= back_at_; }
  void leave_bus(chip::Clock::duration time, usb::Identity as);
  std::optional<Fault> count_transfer();
  void strike(Fault fault);
  bool lets_event_overtake(const Transfer& ended, std::vector<Transfer>& pending) const;
  Transfer* move_one(std::vector<Transfer>& pending);
  void move_write(Transfer& write);
  bool move_read(Transfer& read);

  const std::string port_;
  const SimOptions options_;
  mutable std::mutex mutex_;
  usb::Identity identity_ = usb::Identity::kBootLoader;
  chip::Clock::time_point back_at_;
  uint64_t ticket_ = 1;
  bool claimed_ = false, hung_ = false;
  BootLoader boot_loader_;
  mutable RegisterFile registers_;
  SimCore core_;
  std::optional<Transfer> overtaken_;  // a run's last read, held back until its event has gone
  uint32_t alarms_ = 0;
  float celsius_ = 45;
  std::optional<std::pair<Fault, uint64_t>> scheduled_;
  uint64_t periodic_faults_ = 0;
  SimReport report_;
};

}  // namespace tpu::sim
