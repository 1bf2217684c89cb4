pkg_check_modules(FEED_GST REQUIRED IMPORTED_TARGET gstreamer-1.0>=1.20 gstreamer-app-1.0
  gstreamer-video-1.0 gstreamer-rtsp-server-1.0 gio-2.0)
pkg_check_modules(TOMLPLUSPLUS REQUIRED IMPORTED_TARGET tomlplusplus)
find_package(CLI11 REQUIRED)
include(../common/Common.cmake)
include(../manual/Manual.cmake)

# The camera protocol on plain bytes. It needs only the standard library, so a fuzzer can link it.
add_library(tpu_mavlink STATIC)
tpuinfer_target(tpu_mavlink FOLDERS mavlink)

add_library(tpu_feed STATIC check.cpp feed.cpp)
tpuinfer_target(tpu_feed FOLDERS base config outputs plan service stages)
target_link_libraries(tpu_feed PUBLIC tpu::driver tpu_mavlink PkgConfig::FEED_GST Threads::Threads
  PRIVATE PkgConfig::TOMLPLUSPLUS)

add_library(tpu_feed_flags STATIC command_line.cpp)
tpuinfer_target(tpu_feed_flags)
target_link_libraries(tpu_feed_flags PUBLIC tpu_feed PRIVATE CLI11::CLI11)
target_compile_definitions(tpu_feed_flags PRIVATE TPUINFER_VERSION="${PROJECT_VERSION}")

add_executable(drone-feed main.cpp)
tpuinfer_target(drone-feed)
target_link_libraries(drone-feed PRIVATE tpu_feed_flags tpu_app_common)
add_dependencies(drone-feed gsttpuinfer)

tpuinfer_manual(drone-feed LINK tpu_feed_flags PAGES drone-feed.1 drone-feed.toml.5)
