# The scaler's test from the few files that it needs, so that checking NEON takes no whole build.
if(NOT CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  return()
endif()

set(sources driver/model/tensor.cpp tests/support/allocations.cpp tests/support/errors.cpp
  tests/plugins/vision/frame/pictures.cpp tests/plugins/vision/frame/scaler_test.cpp)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
add_executable(neon_test ${sources})
tpuinfer_target(neon_test FOLDERS ${PROJECT_SOURCE_DIR}/plugins/vision/frame)
target_include_directories(neon_test PRIVATE ${PROJECT_SOURCE_DIR}/driver/include)
target_link_libraries(neon_test PRIVATE OpenCV::imgproc GTest::gtest_main)
set_target_properties(neon_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR})
add_test(NAME neon_test COMMAND neon_test)
tpuinfer_test_properties(neon_test neon)
