// For test programs that load GLib. It has no frame pointers, so only a full unwinding tells its
// own leak from one of ours. The sanitizer looks for this function by name.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "fast_unwind_on_malloc=0:malloc_context_size=8";
}
