# Debian has no CMake or pkg-config file for OpenCV unless all of its modules are installed.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_library(OPENCV_IMGPROC opencv_imgproc REQUIRED)
add_library(OpenCV::imgproc INTERFACE IMPORTED GLOBAL)
target_include_directories(OpenCV::imgproc SYSTEM INTERFACE ${OPENCV_INCLUDE_DIR})
target_link_libraries(OpenCV::imgproc INTERFACE ${OPENCV_IMGPROC} ${OPENCV_CORE})

find_package(nlohmann_json 3 REQUIRED)
pkg_check_modules(YAML_CPP REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(MINIZIP REQUIRED IMPORTED_TARGET minizip)
pkg_check_modules(EXIF REQUIRED IMPORTED_TARGET libexif)

add_library(tpu_vision STATIC)
add_library(tpu::vision ALIAS tpu_vision)
tpuinfer_target(tpu_vision FOLDERS .)
target_link_libraries(tpu_vision PUBLIC tpu::driver Threads::Threads
  PRIVATE OpenCV::imgproc nlohmann_json::nlohmann_json PkgConfig::YAML_CPP PkgConfig::MINIZIP
    PkgConfig::EXIF)
