tpuinfer_gtest(store_test SOURCES store_test.cpp LINK tpu::store)
