# Turns a file into a string literal, which compiles far faster than a list of numbers.
function(tpuinfer_embed_file source target)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escapes "${digits}")
  file(CONFIGURE OUTPUT ${target} CONTENT "\"@escapes@\"\n" @ONLY)
endfunction()
