# The two programs that train.py runs. Nothing else needs them, so they are built on request.
find_package(nlohmann_json 3 REQUIRED)

add_executable(render_examples EXCLUDE_FROM_ALL tools/render_examples.cpp)
target_link_libraries(render_examples PRIVATE tpu::vision)
add_executable(write_model EXCLUDE_FROM_ALL tools/write_model.cpp)
target_link_libraries(write_model PRIVATE tpu::driver nlohmann_json::nlohmann_json)

foreach(tool IN ITEMS render_examples write_model)
  tpuinfer_target(${tool})
  set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
endforeach()
add_custom_target(training_tools DEPENDS render_examples write_model)
