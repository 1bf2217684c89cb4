tpuinfer_gtest(cpu_operator_test
  SOURCES cases.cpp mutation.cpp custom_test.cpp elementwise_test.cpp executor_test.cpp
    layer_test.cpp movement_test.cpp summary_test.cpp
  LINK tpu_test_allocations)
tpuinfer_gtest(cpu_tail_test SOURCES corpus_run.cpp tail_test.cpp)
tpuinfer_gtest(cpu_corpus_test SOURCES corpus_run.cpp corpus_test.cpp LABELS heavy)
