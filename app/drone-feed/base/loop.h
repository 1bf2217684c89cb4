// Event loops, one for each thread that has one, and what calls back on them.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "app/drone-feed/base/owned.h"

namespace tpu::feed {

using Nanoseconds = std::chrono::nanoseconds;

/// Time since the first call. Every frame's timestamp is on this clock.
Nanoseconds uptime();

/// By which frames stay apart on RTP's 90 kHz clock.
inline constexpr std::chrono::microseconds kSmallestStep(20);

inline Nanoseconds from_seconds(double seconds) {
  return std::chrono::duration_cast<Nanoseconds>(std::chrono::duration<double>(seconds));
}

/// As top and gdb show it, which is its first 15 bytes.
void name_this_thread(const std::string& name);

class Loop {
 public:
  /// It is the current loop of the thread that makes it, for as long as it lives.
  Loop();
  Loop(const Loop&) = delete;
  ~Loop();

  /// The program's own, on GLib's default context.
  static Loop& main();
  /// That of the calling thread, or else the main one.
  static Loop& current();

  /// Runs until quit(), and throws the first failure that was given to that.
  void run();

  /// Any thread may call the rest.
  void quit(const std::exception_ptr& failure = nullptr);
  /// Has the loop's thread do the job, unless the loop ends first.
  void post(std::function<void()> job);
  /// For the body of every C callback: an exception ends the loop, and goes no further.
  template <class Action>
  void guard(const Action& action) noexcept {
    try {
      action();
    } catch (...) {
      quit(std::current_exception());
    }
  }
  GMainContext* context() const { return context_.get(); }

 private:
  explicit Loop(GMainContext* context) : context_(context) {}

  Owned<GMainContext> context_;
  Loop* outer_ = nullptr;  // the thread's current loop before this one
  std::atomic<bool> quitting_ = false;
  std::mutex mutex_;  // covers failure_
  std::exception_ptr failure_;
};

struct RemoveSource {
  void operator()(GSource* source) const;
};

/// Calls back on the current loop until it is destroyed, which its own callback may do.
using Watch = std::unique_ptr<GSource, RemoveSource>;

Watch watch_interval(Nanoseconds interval, std::function<void()> action);
Watch watch_signal(int number, std::function<void()> action);
/// Also calls back when the descriptor has failed or hung up.
Watch watch_readable(int descriptor, std::function<void()> action);
Watch watch_writable(int descriptor, std::function<void()> action);
Watch watch_bus(GstBus* bus, std::function<void(GstMessage*)> action);

}  // namespace tpu::feed
