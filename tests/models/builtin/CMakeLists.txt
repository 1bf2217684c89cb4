tpuinfer_gtest(builtin_test SOURCES builtin_test.cpp LINK tpu::store tpu::vision)
tpuinfer_gtest(builtin_accuracy_test SOURCES accuracy_test.cpp LINK tpu::store tpu::vision
  LABELS heavy)
