# What the cross builds share. Before including this, set TPUINFER_TARGET (as scripts/sysroot names
# it), TPUINFER_TRIPLET, TPUINFER_QEMU and any TPUINFER_CPU_FLAGS. -DTPUINFER_SYSROOT=DIR names
# another sysroot.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_CXX_COMPILER ${TPUINFER_TRIPLET}-g++)
set(CMAKE_LIBRARY_ARCHITECTURE ${TPUINFER_TRIPLET})

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TPUINFER_SYSROOT)
if(NOT TPUINFER_SYSROOT)
  execute_process(
    COMMAND ${CMAKE_CURRENT_LIST_DIR}/../../scripts/sysroot --target ${TPUINFER_TARGET}
    OUTPUT_VARIABLE sysroot OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(TPUINFER_SYSROOT ${sysroot} CACHE PATH "The target's headers and libraries" FORCE)
endif()
set(CMAKE_SYSROOT ${TPUINFER_SYSROOT})

# Debian's cross compiler prefers its own C and C++ runtime to the sysroot's. Its armhf one is ARMv7
# code, and its headers there lay out std::shared_ptr otherwise than Raspberry Pi OS's do.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpversion
  OUTPUT_VARIABLE gcc OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(usr ${CMAKE_SYSROOT}/usr)
set(gcc_runtime ${usr}/lib/gcc/${TPUINFER_TRIPLET}/${gcc})
if(NOT EXISTS ${gcc_runtime})
  message(FATAL_ERROR "${CMAKE_SYSROOT} is not for GCC ${gcc}, which ${CMAKE_CXX_COMPILER} is. "
    "Build in the sysroot's own Debian release, as `scripts/package --suite` does.")
endif()
set(CMAKE_CXX_FLAGS_INIT "${TPUINFER_CPU_FLAGS} -nostdinc")
foreach(folder IN ITEMS ${usr}/include/c++/${gcc} ${usr}/include/${TPUINFER_TRIPLET}/c++/${gcc}
    ${gcc_runtime}/include ${usr}/include/${TPUINFER_TRIPLET} ${usr}/include)
  string(APPEND CMAKE_CXX_FLAGS_INIT " -isystem \"${folder}\"")
endforeach()
foreach(folder IN ITEMS ${gcc_runtime} ${usr}/lib/${TPUINFER_TRIPLET}
    ${CMAKE_SYSROOT}/lib/${TPUINFER_TRIPLET})
  string(APPEND CMAKE_CXX_FLAGS_INIT " \"-B${folder}\"")
endforeach()

# Programs, such as flatc and Python, are this machine's.
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR}
  ${CMAKE_SYSROOT}/usr/lib/${TPUINFER_TRIPLET}/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)

# An emulated program cannot start another, so GStreamer must scan its plugins in the same process.
set(CMAKE_CROSSCOMPILING_EMULATOR ${TPUINFER_QEMU} -L ${CMAKE_SYSROOT} -E GST_REGISTRY_FORK=no
  -E GST_PLUGIN_SYSTEM_PATH=${CMAKE_SYSROOT}/usr/lib/${TPUINFER_TRIPLET}/gstreamer-1.0)
