# What the builds with Zig's Clang share.

include(${CMAKE_CURRENT_LIST_DIR}/stub-sysroot.cmake)

set(CMAKE_CXX_COMPILER ${CMAKE_FIND_ROOT_PATH}/bin/c++)
set(CMAKE_AR ${CMAKE_FIND_ROOT_PATH}/bin/ar CACHE FILEPATH "")
set(CMAKE_RANLIB ${CMAKE_FIND_ROOT_PATH}/bin/ranlib CACHE FILEPATH "")
# Zig builds its C++ library anew for each level of optimisation, which CMake's probes would double.
set(CMAKE_CXX_FLAGS_INIT -O2)
