tpuinfer_gtest(feed_test
  SOURCES config_test.cpp mavlink_test.cpp parts_test.cpp plans_test.cpp
  LINK tpu_feed tpu_test_full_unwinding)
target_compile_definitions(feed_test PRIVATE TPUINFER_CONFIGS="${PROJECT_SOURCE_DIR}/configs")

tpuinfer_pytest(feed_usage usage_test.py)
tpuinfer_pytest(feed_stream stream_test.py)
tpuinfer_pytest(feed_flight flight_test.py)
# ThreadSanitizer needs help to see GLib's locks, so tests/rigs/feed/tsan runs this under it.
tpuinfer_pytest(feed_soak soak_test.py)
tpuinfer_pytest(feed_corpus corpus_test.py LABELS heavy)
