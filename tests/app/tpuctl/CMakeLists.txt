find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
tpuinfer_gtest(tpuctl_parts_test SOURCES doctor_test.cpp filter_test.cpp picture_test.cpp
  LINK tpuctl_parts JPEG::JPEG PNG::PNG)
tpuinfer_gtest(graft_test SOURCES graft_test.cpp retrained_test.cpp LINK tpuctl_parts
  HEAVY Retrained.*:Difference.HoldsOnly*:Corpus/*)
tpuinfer_pytest(tpuctl_commands test_commands.py)
tpuinfer_pytest(tpuctl_fetch test_fetch.py)
tpuinfer_pytest(tpuctl_graft test_graft.py)
tpuinfer_pytest(tpuctl_track test_track.py)
tpuinfer_pytest(tpuctl_tune test_tune.py)
tpuinfer_pytest(tpuctl_brought test_brought.py LABELS heavy)
tpuinfer_pytest(tpuctl_doctor test_doctor.py)

add_library(power_cut MODULE power_cut.cpp)
tpuinfer_target(power_cut)
set_target_properties(power_cut PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR})
tpuinfer_pytest(tpuctl_setup test_setup.py)
