tpuinfer_gtest(model_test SOURCES model/model_test.cpp model/layout_test.cpp)
target_include_directories(model_test SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)

tpuinfer_gtest(runtime_test
  SOURCES rig.cpp runtime/session_test.cpp runtime/sharing_test.cpp runtime/recovery_test.cpp
    sim/strictness_test.cpp
  LINK tpu_test_allocations LABELS threads HEAVY SessionOnCorpus.*)

tpuinfer_pytest(wirecheck wirecheck_test.py)
