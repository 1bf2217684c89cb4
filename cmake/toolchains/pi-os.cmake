# 32-bit Raspberry Pi OS: ARMv6 with floating-point arguments in VFP registers. Untried on that
# system. It needs -DTPUINFER_SYSROOT=$(scripts/sysroot --target pi-os --card DIR).

set(CMAKE_SYSTEM_PROCESSOR armv6)
set(TPUINFER_CPU_FLAGS "-mcpu=arm1176jzf-s -marm -mfloat-abi=hard -mfpu=vfp")
set(TPUINFER_TARGET pi-os)
set(TPUINFER_TRIPLET arm-linux-gnueabihf)
set(TPUINFER_QEMU qemu-arm)  # any CPU, so that ARMv7 code gets require_armv6's message
include(${CMAKE_CURRENT_LIST_DIR}/debian-cross.cmake)
