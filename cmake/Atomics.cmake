# Links libatomic where 64-bit atomics are library calls, as they are with Raspberry Pi OS's
# default of plain ARMv6.

include(CheckCXXSourceCompiles)
check_cxx_source_compiles([[
  #include <atomic>
  #include <cstdint>
  std::atomic<uint64_t> wide;
  std::atomic<uint8_t> narrow;
  int main() { return ++wide + narrow.exchange(1); }
]] TPUINFER_INLINE_ATOMICS)
if(NOT TPUINFER_INLINE_ATOMICS)
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -latomic")
endif()

# Debian armel's libstdc++ is built for ARMv5, where std::future waits without a futex. Its headers
# expect one when they are compiled for ARMv6, unless they are told the same as the library was.
check_cxx_source_compiles([[
  #include <future>
  int main() { std::promise<int> one; one.set_value(0); return one.get_future().get(); }
]] TPUINFER_FUTURES_LINK)
if(NOT TPUINFER_FUTURES_LINK AND CMAKE_LIBRARY_ARCHITECTURE STREQUAL arm-linux-gnueabi)
  add_compile_options(-U__GCC_ATOMIC_INT_LOCK_FREE -D__GCC_ATOMIC_INT_LOCK_FREE=1)
endif()
