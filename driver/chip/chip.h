#pragma once

#include <atomic>
#include <memory>

#include "driver/chip/power.h"
#include "driver/chip/pump.h"
#include "driver/chip/stop_flag.h"

namespace tpu::chip {

/// A Coral whose core is running. One thread uses it, except for interrupt(). Once anything has
/// thrown, it is good only for destroying.
class Chip {
 public:
  /// `connection` comes from boot().
  Chip(std::unique_ptr<usb::Connection> connection, const Settings& settings);

  usb::DeviceInfo info() const { return connection_->info(); }

  /// Runs an executable to its end, and returns the longest time in which nothing moved. It gives
  /// up after `patience` of that, plus what the link needs for a transfer; and soon after
  /// `abandon` is set, if interrupt() is called too.
  Clock::duration run(const Executable& executable, const Buffers& buffers,
                      Clock::duration patience, const std::atomic<bool>& abandon);
  /// Handles what has ended, waiting for that until interrupt() or for at most `limit`. Between
  /// runs, this is what notices a fault.
  void poll(Clock::duration limit);
  void interrupt() { connection_->interrupt(); }

  float celsius() { return read_celsius(registers_); }
  /// Stops the core, as far as the device still answers.
  void close() noexcept;

 private:
  // In this order, so that the connection reaps its transfers while the pump's buffers exist.
  Pump pump_;
  std::unique_ptr<usb::Connection> connection_;
  Registers registers_;
  Clock::duration piece_time_;
};

}  // namespace tpu::chip
