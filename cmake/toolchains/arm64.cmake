# The Pi Zero 2 W and later boards, with a 64-bit system.

set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(TPUINFER_TARGET arm64)
set(TPUINFER_TRIPLET aarch64-linux-gnu)
set(TPUINFER_QEMU qemu-aarch64 -cpu cortex-a53)
include(${CMAKE_CURRENT_LIST_DIR}/debian-cross.cmake)
