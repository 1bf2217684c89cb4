# What the builds without Debian's libraries share. Before including this, set TPUINFER_TARGET as
# scripts/stub-sysroot names it.

execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../../scripts/stub-sysroot ${TPUINFER_TARGET}
  OUTPUT_VARIABLE CMAKE_FIND_ROOT_PATH OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

# Programs, such as flatc, are this machine's.
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_SYSTEM_PREFIX_PATH /)
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_FIND_ROOT_PATH}/lib/pkgconfig)
unset(ENV{PKG_CONFIG_PATH})
