#include "app/drone-feed/base/loop.h"

#include <glib-unix.h>
#include <sys/prctl.h>

#include <utility>

namespace tpu::feed {
namespace {

using Action = std::function<void()>;
using BusAction = std::function<void(GstMessage*)>;

thread_local Loop* own_loop = nullptr;

gboolean on_event(gpointer action) {
  Loop::current().guard(*static_cast<Action*>(action));
  return G_SOURCE_CONTINUE;
}

gboolean on_job(gpointer action) {
  on_event(action);
  return G_SOURCE_REMOVE;
}

gboolean on_ready(int /*descriptor*/, GIOCondition /*condition*/, gpointer action) {
  return on_event(action);
}

gboolean on_message(GstBus* /*bus*/, GstMessage* message, gpointer action) {
  Loop::current().guard([&] { (*static_cast<BusAction*>(action))(message); });
  return G_SOURCE_CONTINUE;
}

// The source owns the function, and GLib keeps it alive while it runs.
template <class Function>
GSource* attach(GSource* source, GSourceFunc callback, Function action,
                const Loop& loop = Loop::current()) {
  g_source_set_callback(source, callback, new Function(std::move(action)),
                        [](gpointer held) { delete static_cast<Function*>(held); });
  g_source_attach(source, loop.context());
  return source;
}

}  // namespace

Nanoseconds uptime() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::steady_clock::now() - start;
}

void name_this_thread(const std::string& name) { prctl(PR_SET_NAME, name.c_str()); }

Loop::Loop() : context_(g_main_context_new()), outer_(std::exchange(own_loop, this)) {}

Loop::~Loop() {
  if (own_loop == this) own_loop = outer_;
}

Loop& Loop::main() {
  static Loop loop(g_main_context_ref(g_main_context_default()));
  return loop;
}

Loop& Loop::current() { return own_loop ? *own_loop : main(); }

void Loop::run() {
  while (!quitting_) g_main_context_iteration(context(), TRUE);
  quitting_ = false;
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Loop::quit(const std::exception_ptr& failure) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = failure;
  quitting_ = true;
  g_main_context_wakeup(context());
}

void Loop::post(Action job) {
  g_source_unref(attach(g_timeout_source_new(0), on_job, std::move(job), *this));
}

void RemoveSource::operator()(GSource* source) const {
  g_source_destroy(source);
  g_source_unref(source);
}

Watch watch_interval(Nanoseconds interval, Action action) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(interval).count();
  return Watch(attach(g_timeout_source_new(milliseconds), on_event, std::move(action)));
}

Watch watch_signal(int number, Action action) {
  return Watch(attach(g_unix_signal_source_new(number), on_event, std::move(action)));
}

Watch watch_readable(int descriptor, Action action) {
  return Watch(attach(g_unix_fd_source_new(descriptor, G_IO_IN), G_SOURCE_FUNC(on_ready),
                      std::move(action)));
}

Watch watch_writable(int descriptor, Action action) {
  return Watch(attach(g_unix_fd_source_new(descriptor, G_IO_OUT), G_SOURCE_FUNC(on_ready),
                      std::move(action)));
}

Watch watch_bus(GstBus* bus, BusAction action) {
  return Watch(attach(gst_bus_create_watch(bus), G_SOURCE_FUNC(on_message), std::move(action)));
}

}  // namespace tpu::feed
