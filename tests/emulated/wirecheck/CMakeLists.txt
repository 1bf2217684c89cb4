# The wire check for a cross build: the stand-in is built for the target, and QEMU preloads it.
if(NOT CMAKE_CROSSCOMPILING)
  return()
endif()

set(corpus "$ENV{TPUINFER_CORPUS}")
if(NOT corpus)
  set(corpus ${TPUINFER_DEFAULT_CORPUS})
endif()
get_filename_component(wirecheck ${corpus}/../wirecheck ABSOLUTE)
if(NOT EXISTS ${wirecheck}/check.py)
  if("$ENV{CI}" STREQUAL "true")
    message(FATAL_ERROR "CI needs the wire check, which is not at ${wirecheck}")
  endif()
  message(STATUS "Emulated wire check: left out, as there is none at ${wirecheck}")
  return()
endif()

add_library(stand_in MODULE ${wirecheck}/coral.cpp ${wirecheck}/libusb.cpp)
target_compile_options(stand_in PRIVATE -O2 -Wno-psabi)
target_link_libraries(stand_in PRIVATE Threads::Threads)
set_target_properties(stand_in PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR})
add_dependencies(emulated_tests stand_in tpuctl)

# Between them: unsigned and signed tensors, many host operators, and both kinds of detector.
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " runner)
foreach(case IN ITEMS testconv1 mobilenet_ssd_v2_coco_quant_postprocess
    movenet_single_pose_lightning_ptq yolov8n_320_full_integer_quant)
  add_test(NAME wirecheck_${case} COMMAND ${CMAKE_COMMAND} -E env
    WIRECHECK_LIB=$<TARGET_FILE:stand_in> WIRECHECK_RUNNER=${runner}
    ${Python3_EXECUTABLE} ${wirecheck}/check.py $<TARGET_FILE:tpuctl> ${wirecheck}/cases/${case})
  tpuinfer_test_properties(wirecheck_${case} emulated)
endforeach()
