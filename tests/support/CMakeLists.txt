add_library(tpu_tiny_models STATIC tiny_models.cpp)
tpuinfer_target(tpu_tiny_models)
target_link_libraries(tpu_tiny_models PUBLIC tpu::driver)

add_library(tpu_test_support STATIC corpus.cpp errors.cpp)
tpuinfer_target(tpu_test_support)
target_link_libraries(tpu_test_support PUBLIC tpu_tiny_models GTest::gtest)
target_compile_definitions(tpu_test_support PRIVATE
  TPUINFER_DEFAULT_CORPUS="${TPUINFER_DEFAULT_CORPUS}")

add_library(tpu_test_allocations OBJECT allocations.cpp)
tpuinfer_target(tpu_test_allocations)

add_executable(write_tiny_models write_tiny_models.cpp)
tpuinfer_target(write_tiny_models)
target_link_libraries(write_tiny_models PRIVATE tpu_tiny_models)
set_target_properties(write_tiny_models PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR})
add_custom_command(OUTPUT ${TPUINFER_TEST_MODELS}/detector.tflite
  COMMAND write_tiny_models ${TPUINFER_TEST_MODELS} DEPENDS write_tiny_models)
add_custom_target(tiny_models ALL DEPENDS ${TPUINFER_TEST_MODELS}/detector.tflite)

add_library(tpu_test_full_unwinding OBJECT full_unwinding.cpp)
tpuinfer_target(tpu_test_full_unwinding)
