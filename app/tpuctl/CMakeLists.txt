find_package(CLI11 REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
pkg_check_modules(JPEG_FILES REQUIRED IMPORTED_TARGET libturbojpeg libexif)
pkg_check_modules(SETUP REQUIRED IMPORTED_TARGET libqrencode nettle)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)
include(../common/Common.cmake)

# All but the commands themselves, so that tests can link it.
add_library(tpuctl_parts STATIC)
tpuinfer_target(tpuctl_parts FOLDERS cli doctor download filter inference picture setup)
target_link_libraries(tpuctl_parts PUBLIC tpu::settings tpu::store tpu::vision tpu_app_common
  CLI11::CLI11 nlohmann_json::nlohmann_json PRIVATE PkgConfig::JPEG_FILES PNG::PNG OpenCV::imgproc
  ZLIB::ZLIB PkgConfig::SETUP)
target_include_directories(tpuctl_parts SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})

# Retrained models' differences are files beside tpuctl, so that no program carries them.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/models/differences ${PROJECT_BINARY_DIR}/differences SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/configs ${PROJECT_BINARY_DIR}/profiles SYMBOLIC)

add_executable(tpuinfer-download downloader/main.cpp)
tpuinfer_target(tpuinfer-download)
target_compile_definitions(tpuinfer-download PRIVATE TPUINFER_VERSION="${PROJECT_VERSION}")
target_link_libraries(tpuinfer-download PRIVATE PkgConfig::CURL)
set_target_properties(tpuinfer-download PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tpuinfer)

add_executable(tpuctl main.cpp)
tpuinfer_target(tpuctl FOLDERS commands)
target_compile_definitions(tpuctl PRIVATE TPUINFER_VERSION="${PROJECT_VERSION}")
target_link_libraries(tpuctl PRIVATE tpuctl_parts)
add_dependencies(tpuctl tpuinfer-download)
