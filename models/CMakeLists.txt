pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET nettle)

include(EmbedCatalogue.cmake)
tpuinfer_embed_catalogue(${CMAKE_CURRENT_SOURCE_DIR}/catalogue.json
  ${CMAKE_CURRENT_BINARY_DIR}/catalogue.inc)
include(EmbedFile.cmake)
tpuinfer_embed_file(${CMAKE_CURRENT_SOURCE_DIR}/builtin/builtin.tflite
  ${CMAKE_CURRENT_BINARY_DIR}/builtin.inc)

add_library(tpu_store STATIC)
add_library(tpu::store ALIAS tpu_store)
tpuinfer_target(tpu_store FOLDERS store)
target_include_directories(tpu_store PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(tpu_store PRIVATE
  TPUINFER_PACKAGE_DATA="${CMAKE_INSTALL_FULL_DATADIR}/tpuinfer")
target_link_libraries(tpu_store PUBLIC tpu::driver tpu::libusb PRIVATE PkgConfig::NETTLE)

add_subdirectory(builtin)
