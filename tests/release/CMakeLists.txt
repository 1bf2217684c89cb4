# The interface is the same in every build, and Python cannot load a sanitized plugin.
if(CMAKE_CROSSCOMPILING OR TPUINFER_SANITIZE)
  return()
endif()

find_package(PNG REQUIRED)
pkg_check_modules(GSTREAMER REQUIRED IMPORTED_TARGET gstreamer-1.0)

# These see only the public headers, as a user's program does.
function(released_program source)
  cmake_path(GET source STEM name)
  add_executable(released_${name} ${source})
  target_compile_options(released_${name} PRIVATE -O0)
  target_link_libraries(released_${name} PRIVATE ${ARGN})
  set_target_properties(released_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TPUINFER_TEST_DIR})
endfunction()
released_program(examples/classify.cpp tpu::libusb PNG::PNG)
released_program(examples/own_transport.cpp tpu::driver)
released_program(examples/read_results.cpp PkgConfig::GSTREAMER)
released_program(headers.cpp tpu::driver)

foreach(part IN ITEMS pinned elements tpuctl feed web delegate library stored)
  tpuinfer_pytest(release_${part} ${part}_test.py)
endforeach()
