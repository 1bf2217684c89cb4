pkg_check_modules(GST_CHECK REQUIRED IMPORTED_TARGET gstreamer-check-1.0 gstreamer-video-1.0
  gstreamer-allocators-1.0)

# Not for ThreadSanitizer, which cannot see GLib's locks; the engine's test covers our threads.
tpuinfer_gtest(gst_elements_test
  SOURCES rig.cpp infer_test.cpp infer_stream_test.cpp track_test.cpp overlay_test.cpp filter_test.cpp
    demo_source_test.cpp analytics_test.cpp regions_test.cpp chains_test.cpp scan_test.cpp
  LINK tpu::vision PkgConfig::GST_CHECK tpu_test_full_unwinding)
target_compile_definitions(gst_elements_test PRIVATE
  TPUINFER_PLUGIN_FILE="$<TARGET_FILE:gsttpuinfer>"
  TPUINFER_OWN_REGISTRY="${CMAKE_CURRENT_BINARY_DIR}/registry.bin")
add_dependencies(gst_elements_test gsttpuinfer)
if(TARGET tpu_analytics_meta)
  target_link_libraries(gst_elements_test PRIVATE tpu_analytics_meta)
endif()

add_library(deny_usb MODULE deny_usb.cpp)
tpuinfer_target(deny_usb)
set_target_properties(deny_usb PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR})

tpuinfer_pytest(gst_launch_test launch_test.py)
