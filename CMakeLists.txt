cmake_minimum_required(VERSION 3.22)
project(tpuinfer VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Live video through a Coral USB Edge TPU")

include(CMakeDependentOption)
option(TPUINFER_LIBUSB "Build the transport on libusb" ON)
cmake_dependent_option(TPUINFER_VIDEO "Build the elements and the programs"
  ${PROJECT_IS_TOP_LEVEL} TPUINFER_LIBUSB OFF)
cmake_dependent_option(TPUINFER_TESTS "Build the tests and the examples"
  ${PROJECT_IS_TOP_LEVEL} TPUINFER_VIDEO OFF)
option(TPUINFER_WERROR "Treat compiler warnings as errors" OFF)
set(TPUINFER_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(GNUInstallDirs)
include(cmake/Targets.cmake)
include(cmake/Atomics.cmake)
find_package(Threads REQUIRED)
if(TPUINFER_LIBUSB)
  find_package(PkgConfig REQUIRED)
endif()

add_subdirectory(driver)
if(TPUINFER_VIDEO)
  add_subdirectory(models)
  add_subdirectory(plugins/vision)
  add_subdirectory(plugins/gst)
  add_subdirectory(app/tpuctl)
  add_subdirectory(app/drone-feed)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()

if(TPUINFER_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
