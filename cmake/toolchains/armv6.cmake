# The Pi Zero's processor, with Debian armel's libraries. Raspberry Pi OS passes floating-point
# arguments in other registers, so these binaries are for emulation and for Debian armel only.

set(CMAKE_SYSTEM_PROCESSOR armv6)
set(TPUINFER_CPU_FLAGS "-mcpu=arm1176jzf-s -marm -mfloat-abi=softfp -mfpu=vfp")
set(TPUINFER_TARGET armel)
set(TPUINFER_TRIPLET arm-linux-gnueabi)
# With this model, an ARMv7 or NEON instruction raises SIGILL as it would on the board.
set(TPUINFER_QEMU qemu-arm -cpu arm1176)
include(${CMAKE_CURRENT_LIST_DIR}/debian-cross.cmake)
