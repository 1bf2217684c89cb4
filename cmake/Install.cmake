# What `cmake --install` puts where.
include(CMakePackageConfigHelpers)

set(libraries tpu_driver)
set(link_flags -ltpu_driver)
set_target_properties(tpu_driver PROPERTIES EXPORT_NAME driver)
if(TPUINFER_LIBUSB)
  list(APPEND libraries tpu_libusb)
  string(PREPEND link_flags "-ltpu_libusb ")
  set_target_properties(tpu_libusb PROPERTIES EXPORT_NAME libusb)
endif()
get_property(system_libraries GLOBAL PROPERTY TPUINFER_SYSTEM_LIBRARIES)
string(APPEND link_flags "${system_libraries} -pthread")
if(NOT TPUINFER_INLINE_ATOMICS)
  string(APPEND link_flags " -latomic")
endif()

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tpuinfer)
install(TARGETS ${libraries} EXPORT tpuinfer INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY driver/include/tpuinfer TYPE INCLUDE)
install(EXPORT tpuinfer NAMESPACE tpu:: FILE tpuinfer-targets.cmake DESTINATION ${config_folder})
write_basic_package_version_file(tpuinfer-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/tpuinfer-config.cmake ${PROJECT_BINARY_DIR}/tpuinfer-config-version.cmake
  DESTINATION ${config_folder})

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tpuinfer.pc.in tpuinfer.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tpuinfer.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TPUINFER_VIDEO)
  include(cmake/Manual.cmake)
  install(TARGETS tpuctl drone-feed)
  install(TARGETS tpuinfer-download DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/tpuinfer)
  install(TARGETS gsttpuinfer DESTINATION ${CMAKE_INSTALL_LIBDIR}/gstreamer-1.0)
  install(DIRECTORY configs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/tpuinfer/profiles
    FILES_MATCHING PATTERN *.toml)
  install(DIRECTORY models/differences DESTINATION ${CMAKE_INSTALL_DATADIR}/tpuinfer
    FILES_MATCHING PATTERN *.difference)
  install(FILES README.md CHANGELOG.md TYPE DOC)
  install(DIRECTORY docs TYPE DOC)
  install(FILES models/builtin/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/models/builtin)
  # systemd and udev read these from /usr/lib and /usr/local/lib, whatever the library folder is.
  install(FILES configs/drone-feed.service DESTINATION lib/systemd/system)
  install(FILES configs/60-tpuinfer.rules DESTINATION lib/udev/rules.d)
  install(FILES configs/tpuinfer.sysusers DESTINATION lib/sysusers.d RENAME tpuinfer.conf)
endif()
