tpuinfer_gtest(ground_test SOURCES calibration_test.cpp ground_test.cpp lookout_test.cpp
  real_radius_test.cpp LINK tpu::vision)
