#include "app/drone-feed/base/loop.h"

#include <glib-unix.h>

#include <atomic>
#include <mutex>
#include <utility>

namespace tpu::feed {
namespace {

using Action = std::function<void()>;
using BusAction = std::function<void(GstMessage*)>;

std::atomic<bool> quitting = false;
std::mutex failure_mutex;
std::exception_ptr first_failure;

gboolean on_event(gpointer action) {
  guarded(*static_cast<Action*>(action));
  return G_SOURCE_CONTINUE;
}

gboolean on_readable(int /*descriptor*/, GIOCondition /*condition*/, gpointer action) {
  return on_event(action);
}

gboolean on_message(GstBus* /*bus*/, GstMessage* message, gpointer action) {
  guarded([&] { (*static_cast<BusAction*>(action))(message); });
  return G_SOURCE_CONTINUE;
}

// The source owns the function, and GLib keeps it alive while it runs.
template <class Function>
Watch attach(GSource* source, GSourceFunc callback, Function action) {
  g_source_set_callback(source, callback, new Function(std::move(action)),
                        [](gpointer held) { delete static_cast<Function*>(held); });
  g_source_attach(source, nullptr);
  return Watch(source);
}

}  // namespace

Nanoseconds uptime() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::steady_clock::now() - start;
}

std::exception_ptr run_loop() {
  while (!quitting) g_main_context_iteration(nullptr, TRUE);
  quitting = false;
  const std::lock_guard lock(failure_mutex);
  return std::exchange(first_failure, nullptr);
}

void quit_loop(const std::exception_ptr& failure) {
  const std::lock_guard lock(failure_mutex);
  if (!first_failure) first_failure = failure;
  quitting = true;
  g_main_context_wakeup(nullptr);
}

void RemoveSource::operator()(GSource* source) const {
  g_source_destroy(source);
  g_source_unref(source);
}

Watch watch_interval(Nanoseconds interval, Action action) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(interval).count();
  return attach(g_timeout_source_new(milliseconds), on_event, std::move(action));
}

Watch watch_signal(int number, Action action) {
  return attach(g_unix_signal_source_new(number), on_event, std::move(action));
}

Watch watch_readable(int descriptor, Action action) {
  return attach(g_unix_fd_source_new(descriptor, G_IO_IN), G_SOURCE_FUNC(on_readable),
                std::move(action));
}

Watch watch_bus(GstBus* bus, BusAction action) {
  return attach(gst_bus_create_watch(bus), G_SOURCE_FUNC(on_message), std::move(action));
}

}  // namespace tpu::feed
