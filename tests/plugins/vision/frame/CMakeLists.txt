add_library(tpu_test_pictures STATIC pictures.cpp)
tpuinfer_target(tpu_test_pictures)
target_link_libraries(tpu_test_pictures PUBLIC tpu::vision OpenCV::imgproc)

tpuinfer_gtest(scaler_test SOURCES scaler_test.cpp LINK tpu_test_pictures tpu_test_allocations
  NATIVE Scaler.MatchesOpenCv*)
tpuinfer_gtest(stretcher_test SOURCES stretcher_test.cpp LINK tpu::vision)
