# The small programs that scripts/benchmark drives.

add_executable(scale_frames scale_frames.cpp)
tpuinfer_target(scale_frames)
target_link_libraries(scale_frames PRIVATE tpu::vision)

pkg_check_modules(LIVE_GST REQUIRED IMPORTED_TARGET gstreamer-1.0)
add_executable(live_stats live_stats.cpp)
tpuinfer_target(live_stats)
target_link_libraries(live_stats PRIVATE PkgConfig::LIVE_GST)

set(modules instruction_counter machine_counter)
foreach(module IN LISTS modules)
  add_library(${module} MODULE ${module}.cpp)
  tpuinfer_target(${module})
endforeach()

set_target_properties(scale_frames live_stats ${modules} PROPERTIES PREFIX ""
  RUNTIME_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR} LIBRARY_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR})

# What the emulated Zero runs beside drone-feed. The programs are static, so that their addresses
# are none of drone-feed's.
pkg_check_modules(PI_GST REQUIRED IMPORTED_TARGET gstreamer-video-1.0 gstreamer-allocators-1.0)
add_library(pi_elements MODULE EXCLUDE_FROM_ALL)
tpuinfer_target(pi_elements FOLDERS pi_elements)
target_link_libraries(pi_elements PRIVATE PkgConfig::PI_GST)
foreach(program count_span serial_autopilot)
  add_executable(${program} EXCLUDE_FROM_ALL ${program}.cpp)
  tpuinfer_target(${program})
  target_link_options(${program} PRIVATE -static)
endforeach()
set_target_properties(pi_elements count_span serial_autopilot PROPERTIES PREFIX ""
  RUNTIME_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR} LIBRARY_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR})

if(CMAKE_CROSSCOMPILING)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "\", \"" words)
  file(WRITE ${PROJECT_BINARY_DIR}/emulator.json
    "{\"sysroot\": \"${CMAKE_SYSROOT}\", \"command\": [\"${words}\"]}\n")
endif()
