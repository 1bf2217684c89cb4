find_program(FLATC flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_library(FLATBUFFERS_LIBRARY flatbuffers REQUIRED)

# Generated headers assert the library's exact version, so they are never committed.
set(generated ${PROJECT_BINARY_DIR}/generated)
foreach(schema IN ITEMS tflite package metadata)
  add_custom_command(OUTPUT ${generated}/${schema}_generated.h
    COMMAND ${FLATC} --cpp --scoped-enums -o ${generated}
      ${CMAKE_CURRENT_SOURCE_DIR}/model/schema/${schema}.fbs
    DEPENDS model/schema/${schema}.fbs)
  list(APPEND schema_headers ${generated}/${schema}_generated.h)
endforeach()

add_custom_target(schemas DEPENDS ${schema_headers})

add_library(tpu_driver STATIC)
add_dependencies(tpu_driver schemas)
add_library(tpu::driver ALIAS tpu_driver)
tpuinfer_target(tpu_driver FOLDERS model chip sim runtime)
target_include_directories(tpu_driver PUBLIC include)
target_include_directories(tpu_driver SYSTEM PRIVATE ${generated} ${FLATBUFFERS_INCLUDE_DIR})
target_link_libraries(tpu_driver PRIVATE ${FLATBUFFERS_LIBRARY} Threads::Threads)
add_subdirectory(cpu)

pkg_check_modules(LIBUSB REQUIRED IMPORTED_TARGET libusb-1.0)
add_library(tpu_libusb STATIC)
add_library(tpu::libusb ALIAS tpu_libusb)
tpuinfer_target(tpu_libusb FOLDERS usb)
target_link_libraries(tpu_libusb PUBLIC tpu::driver PRIVATE PkgConfig::LIBUSB)
