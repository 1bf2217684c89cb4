add_library(tpu_tracking_rig STATIC flight_score.cpp mot_metrics.cpp virtual_camera.cpp)
tpuinfer_target(tpu_tracking_rig)
target_link_libraries(tpu_tracking_rig PUBLIC tpu_test_pictures PRIVATE tpuctl_parts)

add_executable(evaluate_tracking evaluate_tracking.cpp)
tpuinfer_target(evaluate_tracking)
target_link_libraries(evaluate_tracking PRIVATE tpu_tracking_rig)
set_target_properties(evaluate_tracking PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR})

tpuinfer_gtest(track_test SOURCES camera_test.cpp mot_test.cpp tracker_test.cpp
  LINK tpu_tracking_rig tpu_test_allocations
  NATIVE Compensation.*:CameraMotion.Follows*:CameraMotion.IsUnknown*:CameraMotion.DoesNot*)
