find_package(CLI11 REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
# Only its headers: download/http.cpp loads the library when a download begins.
pkg_check_modules(CURL REQUIRED libcurl)
include(../common/Common.cmake)
include(../manual/Manual.cmake)

# All but the commands themselves, so that tests can link it.
add_library(tpuctl_parts STATIC)
tpuinfer_target(tpuctl_parts FOLDERS cli doctor download filter inference picture)
target_include_directories(tpuctl_parts SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_compile_definitions(tpuctl_parts PRIVATE TPUINFER_VERSION="${PROJECT_VERSION}")
target_link_libraries(tpuctl_parts PUBLIC tpu::store tpu::vision
  PRIVATE tpu_app_common CLI11::CLI11 JPEG::JPEG PNG::PNG nlohmann_json::nlohmann_json
  ${CMAKE_DL_LIBS})

add_library(tpuctl_commands STATIC)
tpuinfer_target(tpuctl_commands FOLDERS commands)
target_link_libraries(tpuctl_commands PRIVATE tpuctl_parts)

add_executable(tpuctl main.cpp)
tpuinfer_target(tpuctl)
target_link_libraries(tpuctl PRIVATE tpuctl_commands)

tpuinfer_manual(tpuctl LINK tpuctl_commands PAGES tpuctl.1)
