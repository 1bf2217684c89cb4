// The process's one event loop, on GLib's default context.
#pragma once

#include <gst/gst.h>

#include <chrono>
#include <exception>
#include <functional>
#include <memory>

namespace tpu::feed {

using Nanoseconds = std::chrono::nanoseconds;

/// Time since the first call. Every frame's timestamp is on this clock.
Nanoseconds uptime();

inline Nanoseconds from_seconds(double seconds) {
  return std::chrono::duration_cast<Nanoseconds>(std::chrono::duration<double>(seconds));
}

/// Runs until quit_loop(), and returns the first failure that was given to it. Any thread may quit.
std::exception_ptr run_loop();
void quit_loop(const std::exception_ptr& failure = nullptr);

/// For the body of every C callback: an exception ends the loop, and goes no further.
template <class Action>
void guarded(const Action& action) noexcept {
  try {
    action();
  } catch (...) {
    quit_loop(std::current_exception());
  }
}

struct RemoveSource {
  void operator()(GSource* source) const;
};

/// Calls back on the loop's thread until it is destroyed, which its own callback may do.
using Watch = std::unique_ptr<GSource, RemoveSource>;

Watch watch_interval(Nanoseconds interval, std::function<void()> action);
Watch watch_signal(int number, std::function<void()> action);
/// Also calls back when the descriptor has failed or hung up.
Watch watch_readable(int descriptor, std::function<void()> action);
Watch watch_bus(GstBus* bus, std::function<void(GstMessage*)> action);

}  // namespace tpu::feed
