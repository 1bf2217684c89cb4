tpuinfer_gtest(flight_faults_test SOURCES faults_test.cpp LINK tpu_feed)
tpuinfer_pytest(feed_misread misread_test.py)
tpuinfer_pytest(feed_long_log long_log_test.py LABELS heavy)
