# What both programs use.
include_guard(GLOBAL)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH bin_to_libexec ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR})
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
add_library(tpu_app_common STATIC)
tpuinfer_target(tpu_app_common FOLDERS ${CMAKE_CURRENT_LIST_DIR})
target_compile_definitions(tpu_app_common PRIVATE TPUINFER_BIN_TO_LIB="${bin_to_lib}"
  TPUINFER_BIN_TO_LIBEXEC="${bin_to_libexec}" TPUINFER_BIN_TO_DATA="${bin_to_data}/tpuinfer")
target_link_libraries(tpu_app_common PRIVATE tpu::vision)
