tpuinfer_gtest(feed_test
  SOURCES config_test.cpp crew_test.cpp inbox_test.cpp mavlink_test.cpp msp_test.cpp
    parts_test.cpp plans_test.cpp telemetry_test.cpp
  LINK tpu_feed tpu_test_full_unwinding)
target_compile_definitions(feed_test PRIVATE TPUINFER_CONFIGS="${PROJECT_SOURCE_DIR}/configs")
tpuinfer_gtest(feed_encoder_test SOURCES encoder_test.cpp stand_in_encoder.cpp
  LINK tpu_feed tpu_test_full_unwinding)

tpuinfer_pytest(feed_usage usage_test.py)
tpuinfer_pytest(feed_stream stream_test.py)
tpuinfer_pytest(feed_once once_test.py)
tpuinfer_pytest(feed_flight flight_test.py)
tpuinfer_pytest(feed_scan scan_test.py)
tpuinfer_pytest(feed_sources sources_test.py)
tpuinfer_pytest(feed_unattended unattended_test.py)
tpuinfer_pytest(feed_telemetry telemetry_test.py)
tpuinfer_pytest(feed_web web_test.py)
# Only the distribution's Python has its Selenium.
tpuinfer_pytest(feed_page page_test.py LABELS heavy PYTHON /usr/bin/python3)
tpuinfer_pytest(feed_page_search page_search_test.py LABELS heavy PYTHON /usr/bin/python3)

add_library(faulty_disk MODULE faulty_disk.cpp)
tpuinfer_target(faulty_disk)
set_target_properties(faulty_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR})
tpuinfer_pytest(feed_troubles troubles_test.py LABELS heavy)

# ThreadSanitizer needs help to see GLib's locks, so tests/rigs/feed/tsan runs this under it.
tpuinfer_pytest(feed_soak soak_test.py)
tpuinfer_pytest(feed_corpus corpus_test.py LABELS heavy)
