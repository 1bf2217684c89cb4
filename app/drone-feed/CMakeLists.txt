pkg_check_modules(FEED_GST REQUIRED IMPORTED_TARGET gstreamer-1.0>=1.20 gstreamer-app-1.0
  gstreamer-video-1.0 gstreamer-pbutils-1.0 gstreamer-rtsp-1.0 gstreamer-rtsp-server-1.0 gio-2.0
  gstreamer-allocators-1.0)
pkg_check_modules(DRM REQUIRED IMPORTED_TARGET libdrm)
# Only its headers: the library would share a std::shared_ptr with us, which Pi OS lays out otherwise.
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
pkg_check_modules(TURBOJPEG REQUIRED IMPORTED_TARGET libturbojpeg)
pkg_check_modules(SOUP REQUIRED IMPORTED_TARGET libsoup-3.0>=3.2)
pkg_check_modules(MINIZIP REQUIRED IMPORTED_TARGET minizip)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
include(../common/Common.cmake)

# The flight controller's protocols on plain bytes, with no GStreamer, so a fuzzer can link them.
add_library(tpu_protocols STATIC)
tpuinfer_target(tpu_protocols FOLDERS flight/mavlink flight/msp)
target_link_libraries(tpu_protocols PUBLIC tpu::vision)

include(web/Page.cmake)
add_library(tpu_feed STATIC check.cpp feed.cpp program.cpp readiness.cpp review.cpp
  flight/flight_settings.cpp ${page_source})
tpuinfer_target(tpu_feed FOLDERS base config flight/links flight/telemetry flight/terrain once
  outputs search video web)
target_link_libraries(tpu_feed
  PUBLIC tpu::settings tpu::store tpu::vision tpu_app_common tpu_protocols PkgConfig::FEED_GST
    Threads::Threads
  PRIVATE PkgConfig::DRM PkgConfig::MINIZIP PkgConfig::SOUP PkgConfig::TURBOJPEG CLI11::CLI11
    nlohmann_json::nlohmann_json)
target_include_directories(tpu_feed SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
target_compile_definitions(tpu_feed PRIVATE TPUINFER_VERSION="${PROJECT_VERSION}")

add_executable(drone-feed main.cpp)
tpuinfer_target(drone-feed)
target_link_libraries(drone-feed PRIVATE tpu_feed)
add_dependencies(drone-feed gsttpuinfer)
