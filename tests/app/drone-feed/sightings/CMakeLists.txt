tpuinfer_gtest(sightings_test
  SOURCES coverage_test.cpp decisions_test.cpp merger_test.cpp searches_test.cpp store_test.cpp
    survey.cpp
  LINK tpu_feed)
tpuinfer_gtest(photos_test SOURCES photos_test.cpp LINK tpu_feed tpu_test_full_unwinding)

add_executable(demo_log demo_log.cpp)
tpuinfer_target(demo_log)
target_link_libraries(demo_log PRIVATE tpu_feed)
set_target_properties(demo_log PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR})

tpuinfer_pytest(feed_sightings run_test.py)
tpuinfer_pytest(feed_search search_test.py)
tpuinfer_pytest(feed_losses losses_test.py LABELS heavy)
tpuinfer_pytest(feed_demo_sightings demo_test.py LABELS heavy)
