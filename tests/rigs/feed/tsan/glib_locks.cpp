// Preloaded under ThreadSanitizer, which cannot see GLib's locks, as they are bare futexes.
// It passes each call on, and tells the sanitizer of the ordering that the call gives.
#include <dlfcn.h>

#include <cstdint>

extern "C" void __tsan_acquire(void* address);
extern "C" void __tsan_release(void* address);

namespace {

template <class Function>
Function* real(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void g_mutex_lock(void* mutex) {
  static const auto call = real(g_mutex_lock, __func__);
  call(mutex);
  __tsan_acquire(mutex);
}

void g_mutex_unlock(void* mutex) {
  static const auto call = real(g_mutex_unlock, __func__);
  __tsan_release(mutex);
  call(mutex);
}

void g_cond_wait(void* condition, void* mutex) {
  static const auto call = real(g_cond_wait, __func__);
  __tsan_release(mutex);
  call(condition, mutex);
  __tsan_acquire(mutex);
}

int g_cond_wait_until(void* condition, void* mutex, int64_t deadline) {
  static const auto call = real(g_cond_wait_until, __func__);
  __tsan_release(mutex);
  const int signalled = call(condition, mutex, deadline);
  __tsan_acquire(mutex);
  return signalled;
}

}  // extern "C"
#pragma GCC visibility pop
