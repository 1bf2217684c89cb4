tpuinfer_gtest(model_test SOURCES model/model_test.cpp model/layout_test.cpp)
target_include_directories(model_test SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)

tpuinfer_gtest(runtime_test
  SOURCES rig.cpp runtime/session_test.cpp runtime/sharing_test.cpp runtime/recovery_test.cpp
    runtime/tuning_test.cpp runtime/host_graph_test.cpp runtime/bare_operator_test.cpp
    runtime/parameter_cache_test.cpp sim/strictness_test.cpp
  LINK tpu_test_allocations LABELS threads HEAVY SessionOnCorpus.*)

# Each public header must compile alone, with nothing but its own folder on the include path.
set(public ${PROJECT_SOURCE_DIR}/driver/include)
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${public} ${public}/tpuinfer/*.h)
add_library(tpu_lone_headers OBJECT)
target_include_directories(tpu_lone_headers PRIVATE ${public})
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(tpu_lone_headers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
endforeach()

tpuinfer_pytest(wirecheck wirecheck_test.py)
