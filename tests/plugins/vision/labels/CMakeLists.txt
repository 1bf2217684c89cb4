tpuinfer_gtest(labels_test SOURCES labels_test.cpp LINK tpu_test_decoding)
