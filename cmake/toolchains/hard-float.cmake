# The Pi Zero's processor with Raspberry Pi OS's calling convention, for scripts/test-hard-float. Zig
# brings a C and a C++ library for it, which Debian has not.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR armv6)
set(TPUINFER_TARGET hard-float)
include(${CMAKE_CURRENT_LIST_DIR}/zig.cmake)
