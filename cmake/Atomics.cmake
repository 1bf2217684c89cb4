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
