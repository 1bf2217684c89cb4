tpuinfer_gtest(flight_test SOURCES flight_test.cpp LINK tpu_test_pictures tpu_test_allocations
  NATIVE *)
