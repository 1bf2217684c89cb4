# Sets how the host operators are compiled, and links XNNPACK into tpu_driver where it is found.

# Signed sums wrap, as a hostile model can overflow them. The loops are written for the vectoriser,
# which packagers' -O2 leaves mostly off, and which comparisons that may trap would stop.
file(GLOB cpu_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
set_source_files_properties(${cpu_sources} PROPERTIES COMPILE_OPTIONS
  "-fwrapv;-fno-trapping-math;-fno-math-errno;$<$<NOT:$<CONFIG:Debug,Sanitize>>:-O3>")

option(TPUINFER_XNNPACK "Use XNNPACK for fast convolutions, if it is found" ON)
if(TPUINFER_XNNPACK)
  find_path(XNNPACK_INCLUDE_DIR xnnpack.h)
  find_path(PTHREADPOOL_INCLUDE_DIR pthreadpool.h)
  find_library(XNNPACK_LIBRARY XNNPACK)
endif()

if(TPUINFER_XNNPACK AND XNNPACK_INCLUDE_DIR AND PTHREADPOOL_INCLUDE_DIR AND XNNPACK_LIBRARY)
  message(STATUS "Fast convolutions: ${XNNPACK_LIBRARY}")
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/xnnpack.cpp PROPERTIES
    COMPILE_DEFINITIONS TPUINFER_XNNPACK)
  target_include_directories(tpu_driver SYSTEM PRIVATE
    ${XNNPACK_INCLUDE_DIR} ${PTHREADPOOL_INCLUDE_DIR})
  target_link_libraries(tpu_driver PRIVATE ${XNNPACK_LIBRARY})
else()
  message(STATUS "Fast convolutions: none (they need libxnnpack-dev and libpthreadpool-dev)")
endif()
