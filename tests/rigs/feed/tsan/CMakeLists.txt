add_library(glib_locks MODULE glib_locks.cpp)
tpuinfer_target(glib_locks)
target_compile_options(glib_locks PRIVATE -fno-sanitize=all)
set_target_properties(glib_locks PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR})
