# macOS on Apple silicon, with Zig's Clang, which needs no SDK. What is built uses Homebrew's libusb.

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(TPUINFER_TARGET macos)
include(${CMAKE_CURRENT_LIST_DIR}/zig.cmake)

# Zig has no install_name_tool, so files are linked as they will be installed.
set(CMAKE_INSTALL_NAME_TOOL false CACHE FILEPATH "")
set(CMAKE_BUILD_WITH_INSTALL_NAME_DIR ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
