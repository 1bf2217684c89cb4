# Man pages and shell completion, written at build time from what a program declares.
include_guard(GLOBAL)

# It runs once, and compiles in a fraction of the time unoptimised.
add_library(tpu_manual STATIC)
tpuinfer_target(tpu_manual FOLDERS ${CMAKE_CURRENT_LIST_DIR})
target_compile_options(tpu_manual PUBLIC -O0 -U_FORTIFY_SOURCE)
target_compile_definitions(tpu_manual PRIVATE TPUINFER_VERSION="${PROJECT_VERSION}")
target_link_libraries(tpu_manual PUBLIC tpu::store PRIVATE CLI11::CLI11)

# tpuinfer_manual(PROGRAM LINK ... PAGES ...): builds manual/main.cpp of the calling folder, runs it
# on the templates manual/PAGE.in, and installs what it writes. PROGRAM does not depend on this.
function(tpuinfer_manual program)
  cmake_parse_arguments(ARG "" "" "LINK;PAGES" ${ARGN})
  set(writer ${program}_manual_writer)
  add_executable(${writer} manual/main.cpp)
  tpuinfer_target(${writer})
  target_link_libraries(${writer} PRIVATE tpu_manual ${ARG_LINK})
  set_target_properties(${writer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  set(from ${CMAKE_CURRENT_SOURCE_DIR}/manual)
  set(to ${PROJECT_BINARY_DIR}/manual)
  set(data ${CMAKE_INSTALL_DATADIR})
  install(FILES ${to}/${program}.bash DESTINATION ${data}/bash-completion/completions
    RENAME ${program})
  install(FILES ${to}/_${program} DESTINATION ${data}/zsh/vendor-completions)
  install(FILES ${to}/${program}.fish DESTINATION ${data}/fish/vendor_completions.d)
  set(outputs ${to}/${program}.bash ${to}/_${program} ${to}/${program}.fish)
  set(templates "")
  foreach(page IN LISTS ARG_PAGES)
    string(REGEX MATCH "[0-9]$" section ${page})
    install(FILES ${to}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
    list(APPEND outputs ${to}/${page})
    list(APPEND templates ${from}/${page}.in)
  endforeach()

  add_custom_command(OUTPUT ${outputs} COMMAND ${writer} ${from} ${to}
    DEPENDS ${writer} ${templates} COMMENT "Writing the manual of ${program}" VERBATIM)
  add_custom_target(${program}_manual ALL DEPENDS ${outputs})
endfunction()
