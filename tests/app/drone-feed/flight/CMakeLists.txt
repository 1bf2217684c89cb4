tpuinfer_gtest(flight_faults_test SOURCES faults_test.cpp LINK tpu_feed)
tpuinfer_pytest(feed_misread misread_test.py)
tpuinfer_pytest(feed_long_log long_log_test.py LABELS heavy)
tpuinfer_gtest(terrain_test SOURCES terrain_test.cpp LINK tpu_feed)
# Only the distribution's Python has its OpenCV.
tpuinfer_pytest(feed_hills hills_test.py LABELS heavy PYTHON /usr/bin/python3)
tpuinfer_pytest(feed_second_look second_look_test.py)
