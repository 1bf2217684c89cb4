cmake_minimum_required(VERSION 3.22)
project(tpuinfer VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Live video through a Coral USB Edge TPU")

option(TPUINFER_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TPUINFER_WERROR "Treat compiler warnings as errors" OFF)
set(TPUINFER_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(GNUInstallDirs)
include(cmake/Targets.cmake)
include(cmake/Atomics.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(driver)
add_subdirectory(models)
add_subdirectory(plugins/vision)
add_subdirectory(plugins/gst)
add_subdirectory(app/tpuctl)
add_subdirectory(app/drone-feed)

if(TPUINFER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
