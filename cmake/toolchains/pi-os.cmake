# 32-bit Raspberry Pi OS: ARMv6 with floating-point arguments in VFP registers. scripts/sysroot
# makes its sysroot from Debian's armhf and armel.

set(CMAKE_SYSTEM_PROCESSOR armv6)
set(TPUINFER_CPU_FLAGS "-mcpu=arm1176jzf-s -marm -mfloat-abi=hard -mfpu=vfp")
set(TPUINFER_TARGET pi-os)
set(TPUINFER_TRIPLET arm-linux-gnueabihf)
set(TPUINFER_QEMU qemu-arm -cpu cortex-a7)  # the sysroot's shared libraries are ARMv7 code
include(${CMAKE_CURRENT_LIST_DIR}/debian-cross.cmake)
